# The tagging paper's MC, made small enough for one core. mc-exact.yaml says how to get the other four.
lang: et
lemmatizer: {marks: "_=+"}
tagger:
  kind: paper
  decoder: mc
  analyses: none
  categories: vabamorf
  word_width: 64
  character_width: 32
  character_std: 1
  spelling_width: 64
  hidden_width: 128
  analysis_width: 50
  category_width: 10
  dropout: 0.3
schedule:
  epochs: 12
  patience: 12  # the last epochs, at the lowest rates, gain the most
  batch_words: 500
  learning_rate: 0.006
  embedding_learning_rate: 0.006
  noise: {lower_case: 0, upper_case: 0, typos: 0, no_final_stop: 0}
