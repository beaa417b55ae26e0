"""Rare specs and tables, each of which once went wrong."""

from dataclasses import replace
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table, refusal_of, spec_of

from cvreport.data.options import DatasetOptions
from cvreport.data.reading.reader import read_sheet
from cvreport.data.roles import assign_roles
from cvreport.data.target import TaskHint
from cvreport.metrics.catalog import METRICS
from cvreport.metrics.metric import LabelledPrediction, Prediction
from cvreport.spec.editor import editor_schema
from cvreport.spec.loader import load_spec
from cvreport.splits.folds import SpatialKFold


def test_the_editor_takes_a_forecast_without_strategies():
    spec = {"dataset": {"target": "y", "time": "t"}, "models": "ridge", "forecast": {"horizon": 3}}
    editor = jsonschema.Draft202012Validator(editor_schema())
    assert load_spec(spec).spec.forecast and editor.is_valid(spec)
    assert not editor.is_valid(spec | {"forecast": None})


def test_one_column_in_two_spellings_is_no_pair_of_coordinates():
    message = refusal_of(mixed_table(), dataset={"coordinates": ["a", "A"]})
    assert "`a` is named twice" in message


@pytest.mark.parametrize(
    ("pattern", "first"), [("%d %b %Y", "2024-02-01"), ("%b %d %Y", "2024-01-02")]
)
def test_a_date_format_with_month_names_sets_the_order_of_other_columns(pattern, first):
    table = pd.DataFrame({"y": [1, 2, 3], "due": ["01/02/2024", "03/04/2024", "05/06/2024"]})
    sheet = read_sheet(DatasetOptions(target="y", date_format=pattern), Path(), table)
    assert sheet.frame["due"][0] == pd.Timestamp(first)


def test_a_model_file_under_the_home_folder_is_among_the_protected_files():
    source = load_spec(spec_of({"file": "~/model.joblib"}))
    assert Path.home() / "model.joblib" in source.files


def test_areas_keep_their_remark_when_copies_leave_training():
    frame = mixed_table().assign(north=np.arange(120) / 10, site=np.arange(120) % 8)
    options = DatasetOptions(target="y", group="site", coordinates=["a", "north"])
    table = assign_roles(read_sheet(options, Path(), frame), options, TaskHint())
    splits = SpatialKFold().split(replace(table, duplicate_groups=np.arange(120) // 2), 0)
    assert splits.remark.startswith("Groups span the map")


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_a_part_without_rows_has_no_area(name):
    truth = np.array([0, 1, 0, 1])
    labelled = LabelledPrediction(Prediction(truth, np.eye(2)[truth]), truth, np.ones(4), 2, 1)
    areas = METRICS[name].each(labelled, np.array([0, 0, 2, 2]), 3)
    np.testing.assert_equal(areas, [1, np.nan, 1])
