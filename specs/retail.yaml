# Data: US Bureau of Labor Statistics (public domain), from us_employment in the R package fpp3.
# Get the next six months: cvreport fit retail.yaml && cvreport predict retail.joblib
title: Jobs in US retail, six months ahead
dataset:
  path: data/retail.csv
  target: jobs
  time: month
  unit: thousand
forecast:
  horizon: 6
  series: trade
models:  # `naive` and `seasonal_naive` are always added
  - ridge
  - {type: gradient_boosting, name: boosting, log_target: true, params: {max_iter: 50}}
strategies:
  - {type: time_series_split, splits: 16}
gates: {beats_baseline: true}
