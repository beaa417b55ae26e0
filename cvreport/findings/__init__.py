"""From estimates to findings, the verdict and the gates."""
