dataset: {path: train.csv, target: amount, exclude: [outcome], missing: [-999]}
models: [ridge]
strategies: [kfold]
