"""Networks: running them, scoring them and training them."""
