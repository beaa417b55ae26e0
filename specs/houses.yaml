# Data: ames from the R package modeldata (MIT licence), by Dean De Cock.
title: House prices in a new part of town
dataset:
  path: data/houses.csv
  target: price
  coordinates: [lon, lat]
  unit: $
models:
  - {type: ridge, log_target: true}
  - {type: gradient_boosting, name: boosting, log_target: true}
strategies:
  - {type: spatial_kfold, buffer: 500m}
  - kfold  # between known places
