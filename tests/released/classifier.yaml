dataset: {path: train.csv, target: outcome, exclude: [amount], missing: [-999]}
models:
  - type: logistic
    threshold: 0.4
    steps: [{type: sklearn.feature_selection.SelectKBest, params: {k: 12}}]
    tune: {C: [0.1, 1]}
strategies: [stratified_kfold]
