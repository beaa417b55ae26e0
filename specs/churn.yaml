# Data: mlc_churn from the R package modeldata (MIT licence). The customers are artificial.
title: Customer churn
dataset:
  path: data/churn.csv
  target: churn
  unit: $
models:
  - logistic
  - {type: random_forest, name: forest}
  - {type: gradient_boosting, name: boosting}
strategies:
  - holdout
  - kfold
  - stratified_kfold
  - {type: shuffle_split, splits: 5}
decision:  # the sums are invented
  cost: 40       # of calling a customer with an offer
  benefit: 200   # of calling one who would have left
  capacity: 10%
segments: [international_plan, number_customer_service_calls]
importance: true
new_rows: 500
gates:
  roc_auc: {at_least: 0.85}
  beats_baseline: true
