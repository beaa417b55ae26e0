import numpy as np


class Rule:
    """Reads a number, a text and a date by name, as an own pipeline does."""

    def fit(self, X, y):
        self.weights = np.linalg.lstsq(self.terms(X), y)[0]

    def terms(self, X):
        columns = (X["income"].fillna(5000), X["plan"] == "pro", X["joined"].dt.year == 2020)
        return np.column_stack([np.ones(len(X)), *columns])

    def predict_proba(self, X):
        second = np.clip(self.terms(X) @ self.weights, 0.01, 0.99)
        return np.column_stack([1 - second, second])

    def predict(self, X):
        return self.predict_proba(X).argmax(1)
