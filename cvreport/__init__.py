"""Cross-validation reports."""
