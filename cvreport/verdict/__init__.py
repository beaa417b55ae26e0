"""The number to quote, the gates, the change since an earlier run, and the one exit status."""
