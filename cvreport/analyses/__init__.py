"""One module a topic: its options, extra fits, measurement, checks and report blocks."""
