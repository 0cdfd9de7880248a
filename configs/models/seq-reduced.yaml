# The tagging paper's SEQ, made small enough for one core. seq-exact.yaml says how to get the other four.
lang: et
lemmatizer: {marks: "_=+"}
tagger:
  kind: paper
  decoder: seq
  analyses: none
  categories: vabamorf
  word_width: 64
  character_width: 32
  character_std: 1
  spelling_width: 64
  hidden_width: 128
  analysis_width: 50
  category_width: 10
  value_width: 32
  decoder_width: 128
  dropout: 0.3
schedule:
  epochs: 12
  patience: 12  # the last epochs, at the lowest rates, gain the most
  batch_words: 500
  learning_rate: 0.006
  embedding_learning_rate: 0.006
  noise: {lower_case: 0, upper_case: 0, typos: 0, no_final_stop: 0}
