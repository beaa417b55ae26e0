"""Free text as sparse word features, or as their main directions where they must be dense."""

from typing import Any

import numpy as np
import pandas as pd

from cvreport.arrays import Ints
from cvreport.data.text import tf_idf, vocabulary
from cvreport.fitting.encodings.encoding import Encoding, Fold, Learnt

_DIRECTIONS = 100


def _fit(column: pd.Series, fold: Fold) -> tuple[Learnt, Any]:
    from sklearn.utils.extmath import randomized_svd

    words, weights = vocabulary(column, fold.rows)
    matrix, learnt = tf_idf(column, fold.rows, words, weights), {"words": words, "weights": weights}
    if fold.takes_sparse:
        return learnt, matrix
    directions = randomized_svd(
        matrix, min(_DIRECTIONS, *matrix.shape), n_iter=4, random_state=fold.seed
    )[2]
    directions = directions.T.astype(np.float32)  # half the size in a saved model
    return learnt | {"directions": directions}, matrix @ directions


def _transform(learnt: Learnt, column: pd.Series, rows: Ints) -> Any:
    matrix = tf_idf(column, rows, learnt["words"], learnt["weights"])
    return matrix @ learnt["directions"] if "directions" in learnt else matrix


WORDS = Encoding(
    fit=_fit,
    transform=_transform,
    title="Free text",
    method="The words of {columns} were weighted by TF-IDF on each split's training rows. A model "
    f"that needs dense input gets up to {_DIRECTIONS} directions of them.",
    width=_DIRECTIONS,
)
