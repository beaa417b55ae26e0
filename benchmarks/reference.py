"""What a user would write with scikit-learn alone. Tests and benchmarks compare against it."""

from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

SCORERS = {
    "log_loss": "neg_log_loss",
    "brier": "neg_brier_score",
    "mcc": "matthews_corrcoef",
    "mse": "neg_mean_squared_error",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "median_ae": "neg_median_absolute_error",
    "rmsle": "neg_root_mean_squared_log_error",
    "mape": "neg_mean_absolute_percentage_error",
}
CONVERGED = {"solver": "newton-cholesky", "tol": 1e-8}


def pipeline(features, model, *steps, chain=Pipeline):
    numbers = list(features.select_dtypes("number"))
    categories = [name for name in features if name not in numbers]
    scale = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encode = OneHotEncoder(handle_unknown="ignore", max_categories=100, sparse_output=False)
    prepare = ColumnTransformer([("numbers", scale, numbers), ("categories", encode, categories)])
    named = [(f"step{number}", step) for number, step in enumerate(steps)]
    return chain([("prepare", prepare), *named, ("model", model)])


def scorer(metric, classes=2):
    if classes > 2 and metric in ("precision", "recall", "f1"):
        return f"{metric}_macro"
    return "roc_auc_ovr" if classes > 2 and metric == "roc_auc" else SCORERS.get(metric, metric)


def sign(metric):
    return -1 if SCORERS.get(metric, "").startswith("neg_") else 1
