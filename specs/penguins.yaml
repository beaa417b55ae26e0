# Data: the R package palmerpenguins (CC0), collected by Kristen Gorman and Palmer Station LTER.
title: Penguin species, leaving out one bird at a time
dataset:
  path: data/penguins.csv
  target: species
  features: [bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g, sex]
models:
  - logistic
  - knn
strategies:
  - leave_one_out
  - holdout
