"""The three papers' comparisons. docs/papers.md has the method."""
