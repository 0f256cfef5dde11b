"""The harness's side of the live page: runs that it shows, their pace, and what its user does to them."""
