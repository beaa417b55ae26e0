import gc
import os

import pytest
from hypothesis import HealthCheck, settings

# Tests run side by side, so each keeps to one core unless it asks for more.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"):
    os.environ.setdefault(variable, "1")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Long tests start first and quick ones last, so that pytest's workers finish together.
TURNS = {"report": 0, "tests": 1, "stats": 2, "spec": 4, "reading": 5}
USUAL_TURN, TESTS_AT_A_TIME = 3, 12


def pytest_configure(config):
    config.addinivalue_line("markers", "spawned: .ci/run repeats it with spawned workers")
    config.addinivalue_line("markers", "slow: runs only with `-m slow`, or `.ci/run slow`")
    if not config.getoption("maxschedchunk", None):
        config.option.maxschedchunk = TESTS_AT_A_TIME


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    gc.disable()  # imports make many objects and no garbage
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: TURNS.get(item.path.parent.name, USUAL_TURN))


@pytest.fixture(autouse=True)
def own_folder_and_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (cache := tmp_path.with_name(f"{tmp_path.name}-cache")).mkdir()
    monkeypatch.setenv("CVREPORT_CACHE", str(cache))


@pytest.fixture(scope="session", autouse=True)
def shared_probes():
    """The leak checks' forest is most of a small run, and hundreds of runs have the same table."""
    import joblib

    from cvreport.checks.probe import Probe

    real, made = Probe.trial, {}

    def trial(probe, rows, folds, *others, **named):
        folds = list(folds)
        seen = probe.matrix(probe.features, rows), probe.truth(rows), probe.features, probe.seed
        key = joblib.hash((seen, folds, others, named))
        if key not in made:
            made[key] = real(probe, rows, folds, *others, **named)
        return made[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Probe, "trial", trial)
        yield


@pytest.fixture
def no_leak_checks(monkeypatch):
    """For simulations, which draw many tables and plant no leak in any."""
    monkeypatch.setattr("cvreport.checks.audit.TABLE_CHECKS", ())


@pytest.fixture
def all_cores(monkeypatch):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
