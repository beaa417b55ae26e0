# Data: Chicago from the R package modeldata (MIT licence), 2006 and 2007.
# See whether the promise held in 2014: cvreport verify riders.yaml data/riders-later.csv
title: Daily riders, years later
dataset:
  path: data/riders.csv
  target: ridership
  time: date
  unit: thousand
models: [{type: gradient_boosting, name: boosting}]
strategies: [time_series_split]
