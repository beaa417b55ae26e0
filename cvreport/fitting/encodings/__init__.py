"""The kinds of column that are encoded in a way of their own. Each is one module."""
