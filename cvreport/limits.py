"""Past these sizes a run is refused before anything is allocated."""

SPEC_BYTES = 1_000_000
SPEC_VALUES = 100_000  # counted with every YAML alias expanded
SPEC_DEPTH = 40
TABLE_BYTES = 2_000_000_000  # unpacked
TABLE_CELLS = 200_000_000
SPLITS = 2_000_000
STORED_ROW_NUMBERS = 100_000_000  # over all strategies, as are the next two
STORED_PREDICTIONS = 500_000_000  # numbers
COMBINATIONS = 1_000_000_000  # of a grid, from which `tune_samples` draws
NEW_ROWS = 1_000_000_000
REFITS = 100_000
LISTED_SPLITS = 50_000  # of a strategy in `folds.csv`, unless all are asked for
SCORER_SPLITS = 20_000  # a scikit-learn scorer is called once for each split
FORECAST_STEPS = 20_000  # of a horizon, a season or a lag
CLASSES = 200
ALIKE_ROWS = 100_000  # each is compared with every other
ENCODED_CELLS = 1_000_000_000
