"""From predictions to estimates, intervals, comparisons, bias and variance."""
