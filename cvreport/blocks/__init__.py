"""Paragraphs, tables, charts and digits, of which every report is made."""
