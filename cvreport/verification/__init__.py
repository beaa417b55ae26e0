"""Whether the promise held on a later file, and why not."""
