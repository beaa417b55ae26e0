"""The model that is trained on all rows, and the file that holds it."""
