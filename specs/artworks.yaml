# Data: tate_text from the R package modeldata, from the Tate's collection data (CC0).
title: Is a work of art on paper?
dataset:
  path: data/artworks.csv
  target: on_paper
  exclude: [year]
  text: [title]
  encode: {artist: target}  # hundreds of them, and new works come from the same ones
models: [logistic]
strategies: [stratified_kfold]
accept: ["hidden-time:year"]  # it is for cataloguing old works, and not for future ones
