"""Strategies: their options and the splits they make."""
