"""Any regression model as a forecaster, and the simple rules that it must beat."""
