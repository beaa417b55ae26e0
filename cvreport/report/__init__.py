"""From an assessment to pages, mail and files."""
