"""Metrics: what each needs, which way is better, and its weighted formula."""
