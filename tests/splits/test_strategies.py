import numpy as np
import pandas as pd
import pytest
import reference
from helpers import FEATURES, assert_equals_scikit_learn, mixed_table, refusal_of, run, spec_of
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import model_selection as ms
from sklearn.tree import DecisionTreeClassifier

from cvreport.errors import Refused
from cvreport.spec.loader import load_spec
from cvreport.spec.plan import planned
from cvreport.splits.catalog import STRATEGIES

SEED = 7
ROWS = 60
FOLD = np.arange(ROWS) % 4 - 1
SAME_AS = [
    ("holdout", ms.StratifiedShuffleSplit(1, test_size=0.2, random_state=SEED)),
    (
        {"type": "holdout", ("test_size"): 17, "stratify": False},
        ms.ShuffleSplit(1, test_size=17, random_state=SEED),
    ),
    ("kfold", ms.KFold(5, shuffle=True, random_state=SEED)),
    ({"type": "kfold", "folds": 3, "shuffle": False}, ms.KFold(3)),
    (
        {"type": "kfold", "folds": 3, ("repeats"): 2},
        ms.RepeatedKFold(n_splits=3, n_repeats=2, random_state=SEED),
    ),
    ("stratified_kfold", ms.StratifiedKFold(5, shuffle=True, random_state=SEED)),
    (
        {"type": ("stratified_kfold"), "repeats": 2},
        ms.RepeatedStratifiedKFold(n_repeats=2, random_state=SEED),
    ),
    ("leave_one_out", ms.LeaveOneOut()),
    ("leave_p_out", ms.LeavePOut(2)),
    (
        {"type": ("shuffle_split"), "splits": 4, "test_size": 0.25, "train_size": 0.5},
        ms.ShuffleSplit(4, test_size=0.25, train_size=0.5, random_state=SEED),
    ),
    (
        {"type": ("shuffle_split"), "splits": 3, "stratify": True},
        ms.StratifiedShuffleSplit(3, test_size=0.2, random_state=SEED),
    ),
    ("group_kfold", ms.GroupKFold(5)),
    ({"type": "group_kfold", "shuffle": True}, ms.GroupKFold(5, shuffle=True, random_state=SEED)),
    ({"type": "group_kfold", "folds": 3, "stratify": True}, ms.StratifiedGroupKFold(3)),
    ("leave_one_group_out", ms.LeaveOneGroupOut()),
    ("time_series_split", ms.TimeSeriesSplit(5)),
    (
        {"type": ("time_series_split"), "splits": 3, "test_size": 8, "gap": 4},
        ms.TimeSeriesSplit(3, test_size=8, gap=4),
    ),
    (
        {"type": ("blocked_time_series"), "window": 30, "test_size": 10},
        ms.TimeSeriesSplit(3, max_train_size=30, test_size=10),
    ),
    ({"type": "predefined", "column": "fold"}, ms.PredefinedSplit(FOLD)),
    (
        {"type": ("sklearn.model_selection.KFold"), "params": {"shuffle": True}},
        ms.KFold(shuffle=True, random_state=SEED),
    ),
]


def kind_of(strategy):
    return strategy if isinstance(strategy, str) else strategy["type"]


def test_every_strategy_is_compared():
    assert set(STRATEGIES) - {"spatial_kfold", "bootstrap"} <= {
        kind_of(strategy) for strategy, _ in SAME_AS
    }


@pytest.mark.filterwarnings("ignore:The groups parameter")
@pytest.mark.parametrize(("strategy", "splitter"), SAME_AS, ids=str)
def test_fold_scores_equal_scikit_learns(strategy, splitter):
    table = mixed_table(rows=ROWS).assign(g=np.arange(ROWS) ** 2 % 23, fold=FOLD)
    table = table[:12] if strategy == "leave_p_out" else table
    dataset = {"features": FEATURES, **({"group": "g"} if "group" in kind_of(strategy) else {})}
    result = run(table, "tree", [strategy], dataset, seed=SEED, metrics=["accuracy"])
    pipeline = reference.pipeline(table[FEATURES], DecisionTreeClassifier(random_state=SEED))
    assert_equals_scikit_learn(result, "tree", pipeline, table, splitter, groups=table["g"])


def splits_of(table, strategy, seed=0, **dataset):
    spec = spec_of("baseline", [strategy], dataset, seed=seed)
    with planned(load_spec(spec), table) as plan:
        splits, rows = plan.design.resamplings[0].splits, plan.design.table.provenance.positions
        return [
            (table.iloc[rows[splits.train(i)]], table.iloc[rows[splits.test[i]]])
            for i in range(len(splits))
        ]


sizes = st.sampled_from([0.1, 0.3, 1, 3])
spans = st.sampled_from([1, 2, 5, 0.2, "2d", "1w"])
folds = {"folds": st.integers(2, 6), "repeats": st.integers(1, 2), "shuffle": st.booleans()}
forward = {"test_size": spans, "gap": st.sampled_from([0, 1, "3d"]), "new_groups": st.booleans()}
OPTIONS = {
    "bootstrap": {"draws": st.integers(2, 4)},
    "holdout": {"test_size": sizes},
    "kfold": folds,
    "stratified_kfold": folds,
    "leave_one_out": {},
    "leave_p_out": {"p": st.integers(1, 2)},
    "shuffle_split": {"test_size": sizes, "train_size": sizes, "stratify": st.booleans()},
    "group_kfold": {**folds, "stratify": st.booleans()},
    "leave_one_group_out": {},
    "spatial_kfold": {"folds": st.integers(2, 4), "buffer": st.sampled_from([0, "90km"])},
    "time_series_split": {"splits": st.integers(1, 4), **forward},
    "blocked_time_series": {"window": spans, "step": spans, **forward},
    "predefined": {"column": st.just("fold")},
}


@pytest.mark.parametrize("kind", STRATEGIES)
def test_invariants_hold_on_random_tables(kind):
    made = []

    @settings(max_examples=20)
    @given(
        st.fixed_dictionaries(OPTIONS[kind]),
        st.integers(12, 22),
        st.integers(0, 1000),
        st.booleans(),
    )
    def check(options, rows, seed, is_numeric):
        generator = np.random.default_rng(seed)
        table = pd.DataFrame(
            {
                "y": generator.normal(size=rows) if is_numeric else np.arange(rows) % 2,
                "g": generator.integers(0, 8, rows),
                "t": pd.Timestamp("2024-01-01")
                + pd.to_timedelta(generator.integers(0, 30, rows), "D"),
                "fold": generator.integers(0, 3, rows),
                **dict(zip(("lon", "lat"), generator.uniform(0, 9, (2, rows)), strict=True)),
            }
        )
        try:
            places = ["lon", "lat"] if "spatial" in kind else None
            strategy, time = {"type": kind, **options}, None if kind == "bootstrap" else "t"
            splits = splits_of(table, strategy, seed, group="g", time=time, coordinates=places)
        except Refused:
            return
        made.append(splits)
        for train, test in splits:
            assert len(train) and len(test) and not set(train.index) & set(test.index)
            if "group" in kind or places or not time or options.get("new_groups"):
                assert not set(train["g"]) & set(test["g"])
            if "time" in kind:
                assert train["t"].max() < test["t"].min()
        if ("kfold" in kind and not places) or "leave_one" in kind or kind == "predefined":
            tested = np.bincount(np.concatenate([test.index for _, test in splits]), minlength=rows)
            assert (tested == options.get("repeats", 1)).all()

    check()
    assert len(made) >= 5


def test_areas_are_whole_towns_even_across_the_date_line():
    generator, town = np.random.default_rng(0), np.arange(90) % 3
    lon = (np.array([180, 150, -120])[town] + generator.normal(size=90) + 180) % 360 - 180
    table = pd.DataFrame({"lon": lon, "lat": generator.normal(size=90), "town": town, "y": lon})
    splits = splits_of(table, {"type": "spatial_kfold", "folds": 3}, coordinates=["lon", "lat"])
    assert sorted(set(test["town"]).pop() for _, test in splits if len(test) == 30) == [0, 1, 2]
    assert "coordinates: [LON, LAT]" in refusal_of(table, "ridge", "spatial_kfold")


def days(count, each=1):
    dates = pd.date_range("2024-01-01", periods=count).repeat(each)
    return pd.DataFrame({"t": dates, "y": np.arange(count * each) * 1.5})


def bounds(splits):
    return [
        tuple(f"{side['t'].agg(end):%d}" for side in pair for end in ("min", "max"))
        for pair in splits
    ]


def test_durations_follow_the_calendar_when_days_are_missing():
    table = days(31, each=2).query("t.dt.day not in (17, 18, 26)").sample(frac=1, random_state=0)
    strategy = {"type": "time_series_split", "splits": 2, "test_size": "7d", "gap": "2 days"}
    assert bounds(splits_of(table, strategy, time="t")) == [
        ("01", "15", "19", "24"),
        ("01", "22", "25", "31"),
    ]
    strategy = {"type": "blocked_time_series", "window": "10d", "test_size": "1w"}
    assert bounds(splits_of(table, strategy, time="t")) == [
        ("01", "10", "11", "16"),
        ("08", "16", "19", "24"),
        ("15", "24", "25", "31"),
    ]


def test_a_step_of_window_plus_test_gives_disjoint_blocks():
    strategy = {"type": "blocked_time_series", "window": 6, "test_size": 2, "step": 8}
    assert bounds(splits_of(days(20), strategy, time="t")) == [
        ("01", "06", "07", "08"),
        ("09", "14", "15", "16"),
    ]


def test_new_groups_are_the_newcomers_where_there_are_some():
    table = days(30, each=2).assign(g=np.arange(60) // 7)
    splits = splits_of(
        table, {"type": "time_series_split", "splits": 2, "new_groups": True}, time="t", group="g"
    )
    assert [list(test.index) for _, test in splits] == [list(range(21, 40)), list(range(42, 60))]
    assert [len(train) for train, _ in splits] == [20, 40]


def test_regression_folds_are_stratified_on_quantiles():
    table = pd.DataFrame({"y": np.random.default_rng(0).permutation(100) * 1.0})
    for _, test in splits_of(table, "stratified_kfold"):
        assert (np.bincount((test["y"] // 10).astype(int)) == 2).all()


def test_an_empty_test_fold_is_refused(monkeypatch):
    """Some releases of StratifiedGroupKFold make one from a few uneven groups."""
    rows = np.arange(120)
    uneven = [(rows[60:], rows[:60]), (rows[:60], rows[60:]), (rows, rows[:0])]
    monkeypatch.setattr(ms.StratifiedGroupKFold, "split", lambda *_: uneven)
    strategy = {"type": "group_kfold", "folds": 3, "stratify": True}
    message = refusal_of(mixed_table(), "logistic", [strategy], {"group": "count"})
    assert "split 3 has no test rows" in message


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        ({"type": "leave_p_out", "p": 5}, "Use `shuffle_split` with `test_size: 5`"),
        (
            {"type": "leave_p_out", "p": 3},
            "real fits (the limit is 100,000), most of them for `tree`",
        ),
        ({"type": "shuffle_split", "splits": 10**9}, "Lower `splits`"),
        ({"type": "kfold", "repeats": 10**12}, "Lower `repeats`"),
        ({"type": "kfold", "folds": 500}, "120 rows cannot fill 500 folds"),
        ("group_kfold", "Add `group: COLUMN`"),
        ({"type": "shuffle_split", "test_size": 0.6, "train_size": 0.6}, "do not fit in 120 rows"),
        ({"type": "time_series_split", "gap": "7d"}, "needs dates"),
        ({"type": "blocked_time_series", "window": 500}, "leave no room"),
        ({"type": "predefined", "column": "colur"}, "Did you mean `colour`?"),
    ],
)
def test_impossible_strategies_are_refused(strategy, message):
    assert message in refusal_of(mixed_table(), "tree", [strategy])


@pytest.mark.parametrize("frequency", ["D", "MS", "ME"])
@pytest.mark.parametrize(
    ("strategy", "first_months"),
    [
        ({"type": "time_series_split", "splits": 3, "test_size": "1 quarter"}, [6, 9, 12]),
        (
            {"type": "blocked_time_series", "window": "1y", "test_size": "3mo", "gap": "2 months"},
            [3, 6, 9, 12],
        ),
    ],
)
def test_durations_take_months(frequency, strategy, first_months):
    times = pd.date_range("2019-01-01", "2021-02-28", freq=frequency)
    table = pd.DataFrame({"t": times, "y": np.arange(len(times)) ** 0.5})
    splits = run(table, "baseline", [strategy], {"time": "t"}).assessment.scores.quoted.splits
    for index, month in enumerate(first_months):
        start = pd.Timestamp(2020, month, 1)
        assert times[splits.test[index]].equals(
            times[(times >= start) & (times < start + pd.DateOffset(months=3))]
        )
    assert len(splits) == len(first_months)
