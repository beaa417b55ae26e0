"""From estimator objects and splits to held-out predictions."""
