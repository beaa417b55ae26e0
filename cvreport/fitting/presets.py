"""Every model type that a spec can name, without importing any."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ModelType:
    classifier: str | None  # import paths below `sklearn`
    regressor: str | None
    cost: float  # rough microseconds for each cell of the training table; only orders the work
    # Which one call gives all of the classifier's outputs, where one does.
    one_call: Literal["predict_proba", "decision_function"] | None = None
    leans_to_regression: bool = False


BASELINE = "baseline"
NAIVE_RULES = ("naive", "seasonal_naive")  # the baselines of a forecast
FORECAST_RULES = (*NAIVE_RULES, "drift")
OTHER_COST = 1.0

MODEL_TYPES = {
    "linear": ModelType(None, "linear_model.LinearRegression", 0.03),
    "ridge": ModelType(
        "linear_model.RidgeClassifier", "linear_model.Ridge", 0.02, leans_to_regression=True
    ),
    "lasso": ModelType(None, "linear_model.Lasso", 0.03),
    "elastic_net": ModelType(None, "linear_model.ElasticNet", 0.03),
    "logistic": ModelType("linear_model.LogisticRegression", None, 0.06, "decision_function"),
    "lda": ModelType("discriminant_analysis.LinearDiscriminantAnalysis", None, 0.06),
    "naive_bayes": ModelType("naive_bayes.GaussianNB", None, 0.03),
    "knn": ModelType(
        "neighbors.KNeighborsClassifier", "neighbors.KNeighborsRegressor", 0.3, "predict_proba"
    ),
    "svm": ModelType("svm.SVC", "svm.SVR", 3.0),
    "tree": ModelType(
        "tree.DecisionTreeClassifier", "tree.DecisionTreeRegressor", 0.2, "predict_proba"
    ),
    "random_forest": ModelType(
        "ensemble.RandomForestClassifier", "ensemble.RandomForestRegressor", 2.5, "predict_proba"
    ),
    "extra_trees": ModelType(
        "ensemble.ExtraTreesClassifier", "ensemble.ExtraTreesRegressor", 2.0, "predict_proba"
    ),
    "gradient_boosting": ModelType(
        "ensemble.HistGradientBoostingClassifier",
        "ensemble.HistGradientBoostingRegressor",
        1.0,
        "decision_function",
    ),
    "mlp": ModelType("neural_network.MLPClassifier", "neural_network.MLPRegressor", 6.0),
    BASELINE: ModelType("dummy.DummyClassifier", "dummy.DummyRegressor", 0.0, "predict_proba"),
    **{rule: ModelType(None, "dummy.DummyRegressor", 0.0) for rule in FORECAST_RULES},
}
