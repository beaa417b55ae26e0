"""`cvreport init`: a first spec, from a table or from an example."""
