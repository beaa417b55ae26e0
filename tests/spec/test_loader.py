import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from helpers import ROOT, cli, mixed_table
from hypothesis import given, settings
from hypothesis import strategies as st

import cvreport
from cvreport.errors import Refused
from cvreport.spec.loader import load_spec

SMALL = "dataset: {path: data.csv, target: y}\nmodels: [logistic]\nstrategies: [kfold]\n"
CHURN = (ROOT / "specs/churn.yaml").read_text()


def load(text, encoding="utf-8"):
    Path("s.yaml").write_bytes(text.encode(encoding, "replace"))
    return load_spec("s.yaml").spec


def problems(text):
    with pytest.raises(Refused) as refused:
        load(text)
    return [str(problem) for problem in refused.value.problems]


def test_every_problem_is_reported_at_once_with_its_place():
    mixed_table().to_csv("data.csv", index=False)
    text = """\
dataset:
  path: data.csv
  target: y
  exclude: [colur]
modles: [logistic]
strategies:
  - kfod
  - {type: kfold, folds: 1, shufle: no}
  - {type: holdout, test_size: big}
metrics: [acuracy]
seed: 1
seed: 2
gates: {roc_auc: {}}
"""
    assert problems(text) == [
        "s.yaml:4:13: no column `colur` in the table. Did you mean `colour`?",
        "s.yaml:5:1: unknown key `modles`. Did you mean `models`?",
        "s.yaml:7:5: unknown strategy `kfod`. Did you mean `kfold`?",
        "s.yaml:8:26: `folds` should be greater than or equal to 2, not `1`.",
        "s.yaml:8:29: unknown key `shufle`. Did you mean `shuffle`?",
        "s.yaml:9:32: `big` is not a size. Give a share such as 0.2, or a whole count.",
        "s.yaml:10:11: unknown metric `acuracy`. Did you mean `accuracy`?",
        "s.yaml:12:1: `seed` is given twice, here and on line 11. Keep one.",
        "s.yaml:13:9: a gate needs `at_least` or `at_most`.",
    ]


def test_problems_that_need_the_table_come_together_too():
    mixed_table().to_csv("data.csv", index=False)
    load(
        "dataset: {path: data.csv, target: y}\nmodels:\n- {type: tree, params: {dept: "
        "2}}\nstrategies: [group_kfold]\nmetrics: [r2]\naccept: [overfitt]"
    )
    with pytest.raises(Refused) as refused:
        cvreport.run("s.yaml")
    assert [each.where for each in refused.value.problems] == [
        "s.yaml:3:31",
        "s.yaml:4:14",
        "s.yaml:5:11",
        "s.yaml:6:10",
    ]


def test_values_mean_what_people_type():
    spec = load("""\
title: 2024
seed: 010
dataset: {path: a.csv, target: NO, positive: yes, exclude: [010, 1e3, None, off], missing: -200}
models:
  - type: Random Forest
    params: {a: 1e-3, b: None, c: inf, d: no, e: "no", f: 010, g: [1, null], h: "1e-3", i: .5}
strategies: {type: KFold, shuffle: no, folds: "3"}
new_rows:
accept: [hidden_group: state]
""")
    assert (spec.title, spec.seed, spec.new_rows, spec.accept) == (
        "2024",
        10,
        None,
        ["hidden-group:state"],
    )
    dataset = spec.dataset
    assert (dataset.target, dataset.positive, dataset.exclude, dataset.missing) == (
        "NO",
        "yes",
        ["010", "1e3", "None", "off"],
        ["-200"],
    )
    assert spec.models[0].type == "random_forest"
    assert list(spec.models[0].params.values()) == [
        0.001,
        None,
        float("inf"),
        False,
        "no",
        10,
        [1, None],
        "1e-3",
        0.5,
    ]
    assert (spec.strategies[0].shuffle, spec.strategies[0].folds) == (False, 3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_saved_on_windows_is_the_same_spec(encoding):
    text = CHURN.replace("Customer churn", "Départs – 5 €")
    assert load(text.replace("\n", "\r\n"), encoding) == load(text)


def test_anchors_and_merges_work():
    spec = load(
        SMALL.replace("[logistic]", "[&a {type: tree, params: {max_depth: 2}}, {<<: *a, name: b}]")
    )
    assert [(model.name, model.params) for model in spec.models] == [
        (name, {"max_depth": 2}) for name in ("tree", "b")
    ]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the spec is empty"),
        ("- a list", "expected `key: value` pairs"),
        (BOMB, "aliases expanded"),
        ("a: &a [*a]", "aliases expanded"),
        ("#" * 1_000_001, "may hold 1,000,000 bytes"),
        ("[" * 5000, "not a YAML text file"),
        (SMALL + "title: !!python/object/apply:os.getcwd []", "cannot use the YAML tag"),
        (SMALL + "gates:\n\tbeats_baseline: true", "Use spaces"),
        (SMALL + "title: Churn: Q3", "quote the value"),
        (SMALL + "title: {{ x }}", "in quotes"),
        (f"```yaml\n{SMALL}```", "code fence"),
        (SMALL + "gates: {beats_basline: true}", "Did you mean `beats_baseline`?"),
        (
            SMALL.replace("[logistic]", "[{type: tree, name: a}, {type: knn, name: a}]"),
            "used twice",
        ),
    ],
    ids=lambda value: value[:25],
)
def test_bad_specs_name_their_cause(text, message):
    assert message in " ".join(problems(text))


PIECES = st.sampled_from(
    [
        *":-[]{},&*!|>#'\"\n\t ?%@`",
        "<<: ",
        "~",
        "1e999",
        "-1",
        "nan",
        "type",
        "params",
        "tune",
        "\x00",
        "é",
        "gates: ",
        "steps: ",
    ]
)


@settings(max_examples=400)
@given(
    st.lists(
        st.tuples(st.integers(0, len(CHURN)), st.integers(0, 12), PIECES), min_size=1, max_size=4
    )
)
def test_any_edit_ends_in_a_spec_or_a_placed_problem(edits):
    text = CHURN
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    try:
        assert load(text).models
    except Refused as refused:
        assert all(
            problem.where.startswith("s.yaml") and problem.message for problem in refused.problems
        )


def test_reading_a_spec_loads_no_heavy_library():
    script = (
        "import sys; from cvreport.spec.loader import load_spec; load_spec(sys.argv[1]); "
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, ROOT / "specs/churn.yaml"], text=True
    )
    assert not {"sklearn", "pandas", "matplotlib", "scipy"} & set(loaded.split())


def test_the_json_schema_accepts_the_examples_and_rejects_a_typo():
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema").stdout))
    for example in (ROOT / "specs").glob("*.yaml"):
        validator.validate(yaml.safe_load(example.read_text()))
    assert not validator.is_valid(yaml.safe_load(CHURN.replace("splits:", "split:")))
