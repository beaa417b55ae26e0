"""What each training column looked like, in a few numbers that show no row."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cvreport.data.matrix import numbers_of
from cvreport.data.table import is_date, is_text

# Plain values, since saved models hold them.
Profile: TypeAlias = dict[str, Any]
SHARES = np.linspace(0.05, 0.95, 19)
_MOST_ROWS, _MOST_LEVELS, _FEWEST_OF_A_LEVEL = 50_000, 200, 5


def profile_of(column: pd.Series) -> Profile:
    rows = np.arange(0, len(column), len(column) // _MOST_ROWS + 1)
    values = numbers_of(column, rows)
    known = values[~np.isnan(values)]
    found: Profile = {"rows": len(rows), "gaps": 1 - len(known) / len(rows)}
    if is_text(column):
        counts = np.bincount(known.astype(int), minlength=len(column.cat.categories))
        common = [
            at for at in np.argsort(-counts)[:_MOST_LEVELS] if counts[at] >= _FEWEST_OF_A_LEVEL
        ]
        shares = {column.cat.categories[at]: float(counts[at] / len(known)) for at in common}
        return found | {"levels": shares, "once": float((counts == 1).sum() / max(len(known), 1))}
    if len(known):
        found["quantiles"] = np.quantile(known, SHARES).tolist()
    if not is_date(column) and len(sizes := np.abs(known[known != 0])):
        found["sizes"] = np.quantile(sizes, SHARES).tolist()
        found["bulk"] = np.quantile(known, [0.001, 0.999]).tolist()
        found["counts_up"] = bool((np.diff(known) >= 0).all() and np.ptp(known) > 0)
        found["whole"] = bool((known % 1 == 0).mean() > 0.99)
    return found


def prose_profile(column: pd.Series) -> Profile:
    return profile_of(column) | {"levels": {}, "once": 1.0, "is_prose": True}


def drawn(profile: Profile, like: pd.Series, generator: np.random.Generator) -> pd.Series:
    """Values as training had them, for as many rows."""
    if levels := profile.get("levels"):
        shares = np.array(list(levels.values()))
        codes = generator.choice(len(levels), len(like), p=shares / shares.sum())
        return pd.Series(
            pd.Categorical.from_codes(codes, pd.Index(list(levels), dtype=str)), like.index
        )
    if "quantiles" not in profile:
        return like.sample(frac=1, random_state=generator).set_axis(like.index)
    values = generator.choice(profile["quantiles"], len(like))
    if is_date(like):
        return pd.Series(values.astype("int64").astype("datetime64[s]"), like.index)
    return pd.Series(values.round() if profile.get("whole") else values, like.index)
