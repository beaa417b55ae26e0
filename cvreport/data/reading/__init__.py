"""From a file or a DataFrame to typed columns, however it was saved."""
