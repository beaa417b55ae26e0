"""Findings, and the checks of the table, the splits, the fits and the scores."""
