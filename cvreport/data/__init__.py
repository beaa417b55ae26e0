"""From a file to a table whose columns have kinds and roles."""
