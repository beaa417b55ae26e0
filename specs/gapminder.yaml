# Data: the R package gapminder, an excerpt from Gapminder.org (CC0).
title: Life expectancy in a country the model has not seen
dataset:
  path: data/gapminder.csv
  target: lifeExp
  group: country
  unit: years
models:
  - linear
  - {type: gradient_boosting, name: boosting}
strategies:
  - group_kfold
  - kfold  # puts one country on both sides, to show what that does
accept: ["hidden-time:year"]  # the question is other countries in these years, not the future
