# Data: mlc_churn from the R package modeldata (MIT licence). The customers are artificial.
title: Customer churn
dataset:
  path: data/churn.csv
  target: churn
models:
  - logistic
  - {type: random_forest, name: forest}
  - {type: gradient_boosting, name: boosting}
strategies:
  - holdout
  - kfold
  - stratified_kfold
  - {type: shuffle_split, splits: 5}
new_rows: 500
gates:
  roc_auc: {at_least: 0.85}
  beats_baseline: true
