# Data: Chicago from the R package modeldata (MIT licence), 2013 to 2016.
# The station columns are ridership 14 days earlier, in thousands.
title: Daily riders at Clark and Lake
dataset:
  path: data/chicago.csv
  target: ridership
  time: date
models:
  - ridge
  - {type: gradient_boosting, name: boosting}
strategies:
  - time_series_split
  - {type: blocked_time_series, window: 365d, test_size: 8w}
  - kfold  # trains on the future, to show what that does
