"""The spec: its schema, YAML read with lines and columns, and the objects that it names."""
