"""JUnit XML for CI, and the HTML report for people."""
