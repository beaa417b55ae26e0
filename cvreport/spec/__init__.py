"""The spec: its schema, and YAML read with lines and columns."""
