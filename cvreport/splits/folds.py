"""K-fold: plain, stratified, by group, by area, and with duplicated rows kept together."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from cvreport.arrays import Ints
from cvreport.data.table import Table
from cvreport.errors import refusal
from cvreport.splits.checks import keeps_together
from cvreport.splits.places import Distance, Map, areas_of
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Strategy, checked_size, strata
from cvreport.words import code, count, names

_LEAST_AFTER_BUFFER = 0.25  # of a split's training rows


class Folds(Strategy):
    folds: int = Field(default=5, ge=2)
    """How many folds. Each is tested once."""
    repeats: int = Field(default=1, ge=1)
    """How many times to deal the folds anew. Above 1 implies shuffling."""
    shuffle: bool = True
    """Deal the rows at random, instead of in file order."""

    @property
    def stratified(self) -> bool:
        return False

    @property
    def shuffled(self) -> bool:
        return self.shuffle or self.repeats > 1

    def stratifies(self, table: Table) -> bool:
        return self.stratified

    def groups(self, table: Table) -> Ints | None:
        return None

    def stored_rows(self, table: Table) -> float:
        folds = min(self.folds, len(table))
        return checked_size(folds * self.repeats, len(table) / folds, "Lower `repeats`.")

    def split(self, table: Table, seed: int) -> Splits:
        groups = self.groups(table)
        units, noun = (len(table), "row") if groups is None else (int(groups.max()) + 1, "group")
        if self.stratified and table.classes and table.class_counts.max() < units:
            units, noun = int(table.class_counts.max()), "largest-class row"
        if self.folds > units:
            remedy = f"Use at most {units}." if units > 1 else "Check `dataset.group`."
            raise refusal(f"{count(units, noun)} cannot fill {self.folds} folds. {remedy}", "folds")
        return Splits.leaving_out(len(table), self._tests(table, groups, seed), self.repeats)

    def _tests(self, table: Table, groups: Ints | None, seed: int) -> Iterator[Ints]:
        from sklearn import model_selection

        name = "KFold" if groups is None else "GroupKFold"
        name = f"Stratified{name}" if self.stratified else name
        # One generator runs through the repeats, as in scikit-learn's RepeatedKFold.
        generator: Any = np.random.RandomState(seed) if self.shuffled else None
        labels = strata(table, self.folds) if self.stratified else None
        for _ in range(self.repeats):
            splitter = getattr(model_selection, name)(
                self.folds, shuffle=self.shuffled, random_state=generator
            )
            yield from (test for _, test in splitter.split(table.y, labels, groups))

    def title(self) -> str:
        again = f", {self.repeats} times over" if self.repeats > 1 else ""
        return f"{'stratified ' if self.stratified else ''}{self.folds}-fold{self._manner()}{again}"

    def _manner(self) -> str:
        return ""

    def _dealt(self, table: Table) -> str:
        return "Rows are dealt at random" if self.shuffled else f"Rows are cut in {table.order}"

    def sentence(self, table: Table) -> str:
        mix = "class shares" if table.classes else "spread of the target"
        alike = f" with about the same {mix}" if self.stratified else ""
        again = f" This is done {self.repeats} times." if self.repeats > 1 else ""
        return (
            f"{self._dealt(table)} into {self.folds} folds{alike}, and each fold is tested "
            f"once.{again}"
        )


class KFold(Folds):
    """Equal folds of rows, each tested once."""

    type: Literal["kfold"] = "kfold"


class StratifiedKFold(Folds):
    """Folds with equal class shares, or for regression an equal spread of the target."""

    type: Literal["stratified_kfold"] = "stratified_kfold"

    @property
    def stratified(self) -> bool:
        return True


class GroupKFold(Folds):
    """Folds of whole groups, so that every tested group is new to the model."""

    type: Literal["group_kfold"] = "group_kfold"
    shuffle: bool = False
    """Deal the groups at random, instead of evening out the fold sizes."""
    stratify: bool = False
    """Also even out the class shares, as far as whole groups allow."""

    @property
    def stratified(self) -> bool:
        return self.stratify

    def groups(self, table: Table) -> Ints:
        return declared_groups(table)

    def _manner(self) -> str:
        return " by group"

    def _dealt(self, table: Table) -> str:
        return f"Whole groups of {code(table.group)} are dealt"


class DuplicateKFold(GroupKFold):
    """Added to a run whose duplicated rows would flatter other folds. Specs cannot name it."""

    def groups(self, table: Table) -> Ints:
        assert table.kept_together is not None
        return table.kept_together

    def split(self, table: Table, seed: int) -> Splits:
        return _without_copies(super().split(table, seed), table)

    def _manner(self) -> str:
        return " with identical rows kept together"

    def _dealt(self, table: Table) -> str:
        if table.group:
            return f"{super()._dealt(table)}, with no copy of a test row left in training,"
        return "Rows are dealt, each with its identical copies,"


class SpatialKFold(Strategy):
    """Compact areas of the map, so that every tested area is new to the model."""

    type: Literal["spatial_kfold"] = "spatial_kfold"
    folds: int = Field(default=5, ge=2, le=1000)
    """How many areas. Each is tested once."""
    buffer: Distance = ""
    """No row this near a test row is trained on: `500m`, `2km`, `1mi`. On a flat map, a plain
    number is in the map's own unit, which is taken for metres."""

    def split(self, table: Table, seed: int) -> Splits:
        if not table.coordinates:
            raise refusal("this needs places. Add `coordinates: [LON, LAT]` under `dataset`.")
        areas = areas_of(table, self.folds, seed)
        if (found := int(areas.max()) + 1) < self.folds:
            message = f"{count(found, 'place')} cannot fill {self.folds} folds. Use fewer."
            raise refusal(message, "folds")
        splits = Splits.leaving_out(len(table), (np.flatnonzero(areas == n) for n in range(found)))
        if (groups := table.kept_together) is not None and not keeps_together(splits, groups):
            sides = (np.random.default_rng(seed).permutation(int(groups.max()) + 1) % 2)[groups]
            pairs = (
                (
                    np.flatnonzero((areas != n) & (sides != side)),
                    np.flatnonzero((areas == n) & (sides == side)),
                )
                for n in range(found)
                for side in (0, 1)
            )
            if not (usable := [pair for pair in pairs if all(map(len, pair))]):
                raise refusal("no area can be tested on other groups than it was trained on.")
            remark = (
                "Groups span the map, so each half of them is tested by a model of the other half."
            )
            splits = replace(Splits.of(len(table), usable), remark=remark)
        return _without_copies(self._buffered(splits, table) if self.buffer else splits, table)

    def _buffered(self, splits: Splits, table: Table) -> Splits:
        places, pairs = Map.of(table), []
        for number, (train, test) in enumerate(splits.pairs(), 1):
            pairs.append((train[~places.near(test, self.buffer)[train]], test))
            if (left := len(pairs[-1][0])) < _LEAST_AFTER_BUFFER * len(train):
                raise refusal(
                    f"a buffer of {self.buffer} leaves split {number} only {left:,} of its "
                    f"{count(len(train), 'training row')}. Lower `buffer`, or use more `folds`.",
                    "buffer",
                )
        return replace(Splits.of(len(table), pairs), remark=splits.remark)

    def title(self) -> str:
        return f"{self.folds}-fold by area"

    def sentence(self, table: Table) -> str:
        near = f" Rows within {self.buffer} of a test row are not trained on."
        return (
            f"The map of {names(table.coordinates)} is cut into {self.folds} compact areas, and "
            f"each is tested once.{near if self.buffer else ''}"
        )


def _without_copies(splits: Splits, table: Table) -> Splits:
    """Drops copies of test rows from training. Merging their groups could chain all into one."""
    if table.groups is None or (copies := table.duplicate_groups) is None:
        return splits
    purged = (
        (train[~np.isin(copies[train], copies[test])], test) for train, test in splits.pairs()
    )
    return replace(Splits.of(len(table), purged), remark=splits.remark)


def declared_groups(table: Table) -> Ints:
    if table.groups is None:
        raise refusal("this needs groups. Add `group: COLUMN` under `dataset`.")
    return table.groups


def leak_free_folds(table: Table, folds: int = 5) -> Strategy:
    """K-fold that keeps together what belongs together."""
    if table.in_new_areas:
        return SpatialKFold(folds=max(2, int(areas_of(table, folds, 0).max()) + 1))
    if (together := table.kept_together) is None:
        if table.classes and table.class_counts.max() >= folds:
            return StratifiedKFold(folds=folds)
        return KFold(folds=min(folds, len(table)))
    folds = max(2, min(folds, int(together.max()) + 1))
    if table.duplicate_groups is None:
        return GroupKFold(folds=folds)
    return DuplicateKFold(folds=folds, shuffle=table.groups is None)
