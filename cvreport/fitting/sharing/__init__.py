"""One fit that answers for several candidates of a search."""
