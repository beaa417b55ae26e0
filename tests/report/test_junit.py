from xml.etree import ElementTree

import pytest
from helpers import mixed_table, run


@pytest.mark.parametrize(("shuffle", "outcome"), [(False, "skipped"), (True, "system-out")])
def test_a_warning_is_a_skipped_case_with_its_text(shuffle, outcome):
    table = mixed_table("regression")
    table = table.sample(frac=1, random_state=0) if shuffle else table.sort_values("y")
    run(table, "ridge", [{"type": "kfold", "shuffle": False}]).save("out", junit=True)
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    (element,) = suite.find("testcase[@name='sorted-rows']")
    assert element.tag == outcome
    assert element.text.startswith("Warning: `kfold` cuts its folds in file order") != shuffle
    assert suite.get("skipped") == str(len(suite.findall("*/skipped")))
