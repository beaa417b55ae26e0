"""What a spec may ask of a decision, and the threshold that gives it."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from cvreport.arrays import Floats, Mask
from cvreport.options import Options, Text, problems_at
from cvreport.words import code

AIMS = ("capacity", "recall", "precision", "specificity")


def _share(given: Any) -> Any:
    return float(given[:-1]) / 100 if isinstance(given, str) and given.endswith("%") else given


Share = Annotated[
    Annotated[float, Field(gt=0, le=1)], BeforeValidator(_share, json_schema_input_type=float | str)
]


class Decision(Options):
    cost: float | None = Field(default=None, ge=0)
    """Of acting on one row."""
    benefit: float | None = Field(default=None, gt=0)
    """Of acting on a positive row, before the cost. With no aim below, the rule seeks profit."""
    capacity: Share | None = None
    """Act on this share of the rows, as `0.1` or `10%`."""
    recall: Share | None = None
    """Act on as few rows as find this share of the positive ones."""
    precision: Share | None = None
    """Act on as many rows as keep this share of them positive."""
    specificity: Share | None = None
    """Act on as many rows as leave this share of the others alone."""
    positive: Text | None = None
    """Of three or more classes, the one to act on."""

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        aims = [name for name in AIMS if getattr(self, name) is not None]
        if len(aims) > 1:
            message = f"one threshold cannot aim at {code(aims[0])} too. Keep one of them."
            raise problems_at({(aims[1],): message})
        if (self.cost is None) != (self.benefit is None):
            raise ValueError("give both `cost` and `benefit`, or neither.")
        if self.cost is not None and self.benefit is not None and self.cost >= self.benefit:
            message = "no row can pay, as `benefit` is not above `cost`. Give it before the cost."
            raise problems_at({("benefit",): message})
        if not aims and self.cost is None:
            raise ValueError(
                "give `cost` and `benefit`, a `capacity`, or a floor such as `recall`."
            )
        return self

    @property
    def aim(self) -> str:
        return next((name for name in AIMS if getattr(self, name) is not None), "profit")

    @property
    def words(self) -> str:
        if self.capacity:
            return f"a capacity of {100 * self.capacity:g}%"
        if self.aim == "profit":
            return "the most profit"
        return f"a {self.aim} of at least {100 * getattr(self, self.aim):g}%"


def gains(score: Floats, is_positive: Mask, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Each score, highest first, with the weight of all rows and of positive ones down to it."""
    levels, places = np.unique(-score, return_inverse=True)
    flagged, found = (
        np.bincount(places, each).cumsum() for each in (weights, weights * is_positive)
    )
    return -levels, flagged, found


def threshold_for(asked: Decision, score: Floats, is_positive: Mask, weights: Floats) -> float:
    """Act from this score up. Infinite where it is best to act on no row, or on all."""
    levels, flagged, found = gains(score, is_positive, weights)
    slack = 1e-9 * flagged[-1]
    if asked.capacity:
        steps = np.abs(flagged - asked.capacity * flagged[-1]).argmin() + 1
    elif asked.recall:
        steps = np.argmax(found >= asked.recall * found[-1] - slack) + 1
    elif asked.precision or asked.specificity:
        wrong = flagged - found
        most = (
            (1 - asked.precision) * flagged
            if asked.precision
            else (1 - (asked.specificity or 0)) * wrong[-1]
        )
        allowed = np.flatnonzero(wrong <= most + slack)
        steps = allowed[-1] + 1 if len(allowed) else 0
    elif not asked.cost:
        steps = np.intp(len(levels))
    else:
        assert asked.benefit is not None
        steps = np.append(0, asked.benefit * found - asked.cost * flagged).argmax()
    edges = np.concatenate([[np.inf], (levels[1:] + levels[:-1]) / 2, [-np.inf]])
    return float(edges[steps])


def top_share(score: Floats, weights: Floats, share: float) -> Floats:
    """How much of each row is among the highest. Rows that tie share what room is left."""
    places = np.unique(-score, return_inverse=True)[1]
    sizes = np.bincount(places, weights)
    room = share * weights.sum() - (sizes.cumsum() - sizes)
    flags: Floats = (room / np.maximum(sizes, 1e-300)).clip(0, 1)[places]
    return flags
