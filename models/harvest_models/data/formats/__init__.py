"""One reader for each labelling format, and what they share. Each gives a `Sheet` for each photo."""
