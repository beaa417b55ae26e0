import numpy as np
import pandas as pd
import pytest
from helpers import entry, public_table, refusal_of, run, spec_of
from sklearn.metrics.pairwise import haversine_distances

from cvreport.analyses.diagram import diagram
from cvreport.blocks.charts.maps import EMPTY
from cvreport.spec.loader import load_spec
from cvreport.spec.plan import planned
from cvreport.splits.inner import inner_splits
from cvreport.splits.places import Map

PLACED = {"coordinates": ["Longitude", "Latitude"]}


@pytest.fixture(scope="module")
def ames():
    table = public_table("modeldata", "ames").rename(columns={"Sale_Price": "y"})
    return table[["y", "Gr_Liv_Area", "Neighborhood", "Longitude", "Latitude"]]


def design_of(table, strategy="spatial_kfold", dataset=PLACED):
    with planned(load_spec(spec_of("baseline", [strategy], dataset)), table) as plan:
        return plan.design


def metres(table, first, second):
    radians = np.radians(table[["Latitude", "Longitude"]].to_numpy())
    return 6_371_010 * haversine_distances(radians[first], radians[second])


def test_distances_give_spatialsamples_splits(ames):
    """One neighbourhood out, with a radius and then a buffer of 500 m."""
    places, sizes = Map.of(design_of(ames).table), set()
    for rows in ames.groupby("Neighborhood").indices.values():
        test = np.flatnonzero(places.near(rows, "500m"))
        sizes.add((int((~places.near(test, "0.5km")).sum()), len(test)))
    assert {(2194, 555), (2220, 397), (2435, 279)} <= sizes


@pytest.mark.parametrize("order", [1, -1], ids=["east first", "north first"])
def test_the_buffer_takes_the_near_rows_and_no_others(ames, order):
    design = design_of(
        ames,
        {"type": "spatial_kfold", "buffer": "500 m"},
        {"coordinates": PLACED["coordinates"][::order]},
    )
    splits = design.quoted.splits
    for index in range(5):
        is_far = metres(ames, np.arange(len(ames)), splits.test[index]).min(1) > 500
        assert np.flatnonzero(is_far).tolist() == splits.train(index).tolist()
    inner = inner_splits(design.table, splits.train(0), design.quoted.nesting, 3, 0)
    assert metres(ames, inner.train(0), inner.test[0]).min() > 500


@pytest.mark.parametrize(
    ("buffer", "expected"),
    [("5km", "leaves split 1 only"), (500, "such as `500m`"), ("far", "is not a distance")],
)
def test_a_buffer_that_cannot_work_is_refused(ames, buffer, expected):
    assert expected in refusal_of(
        ames, "ridge", {"type": "spatial_kfold", "buffer": buffer}, PLACED
    )


def test_far_points_starve_no_fold_and_no_map_shows_them(ames):
    far = pd.DataFrame({"y": 1e5, "Longitude": [0, 10, -120, -80], "Latitude": [0, 50, 35, 25]})
    design = design_of(pd.concat([ames, far], ignore_index=True))
    assert design.quoted.splits.test.sizes.min() > 500
    figure = diagram(design.quoted, design.table, "map")
    drawn = (figure.chart.cells[0] != EMPTY).sum()
    assert 30 < drawn < 400 and " km wide" in figure.caption and "93" not in figure.as_text


def test_both_numbers_are_given_and_one_line_chooses_between_them(ames):
    table = ames.drop(columns="Neighborhood")
    apart, among = (
        run(table, "knn", "spatial_kfold", PLACED, accept=accept)
        for accept in ([], ["hidden-place"])
    )
    verdicts = [each.to_dict()["verdict"] for each in (apart, among)]
    assert [each["strategy"] for each in verdicts] == ["spatial_kfold", "kfold"]
    assert (
        verdicts[1]["estimate"]
        == entry(apart, "knn", "kfold")["metrics"]["mae"]["estimate"]
        < 0.8 * verdicts[0]["estimate"]
    )
    assert "Which of the two will it predict?" in repr(
        apart
    ) and "In a new area, it scores" in repr(among)


@pytest.mark.parametrize(("column", "slip"), [("Latitude", 420.54), ("Longitude", -999)])
def test_one_value_off_the_globe_is_named_and_can_be_marked_missing(ames, column, slip):
    table = ames.copy()
    table.loc[6, column] = slip
    assert f"`{column}` is {slip} on line 7" in refusal_of(table, "baseline", dataset=PLACED)
    own = design_of(table, dataset=PLACED | {"missing": [slip]}).table
    assert Map.of(own).is_globe and "1 row without a coordinate" in own.provenance.notes[-1]


def test_a_small_flat_map_is_measured_in_its_unit():
    x, north = np.random.default_rng(0).uniform(0, 10, (2, 300))
    table, flat = pd.DataFrame({"a": x, "b": north, "y": x}), {"coordinates": ["a", "b"]}
    assert "taken as degrees" in design_of(table, dataset=flat).table.provenance.notes[-1]
    places = Map.of(design_of(table, dataset=flat | {"map_unit": "km"}).table)
    is_near = np.hypot(x - x[0], north - north[0]) <= 2
    assert all((places.near(np.array([0]), each) == is_near).all() for each in ("2000m", "2"))
