"""Exact predictions for many similar splits, without a refit for each."""
