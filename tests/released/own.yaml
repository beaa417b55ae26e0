dataset: {path: train.csv, target: outcome, exclude: [amount], missing: [-999]}
models: [{type: own.Rule, preprocess: false}]
strategies: [stratified_kfold]
