# Data: ten birds of each species from the R package palmerpenguins (CC0), collected by
# Kristen Gorman and Palmer Station LTER.
title: Penguin body mass from 30 birds, leaving out every pair
dataset:
  path: data/penguins30.csv
  target: body_mass_g
  features: [species, sex, flipper_length_mm, bill_length_mm, bill_depth_mm]
models:
  - linear
  - ridge
  - knn
strategies:
  - {type: leave_p_out, p: 2}
  - holdout
