"""From models and splits to held-out predictions."""
