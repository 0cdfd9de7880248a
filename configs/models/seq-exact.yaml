# The tagging paper's SEQ with the settings of its section 5. Give its fastText vectors to --vectors.
# For the other four, set `analyses` to emb-tag, emb-cat, atn-tag or atn-cat, and add
# `analyser: vabamorf-disambiguated`.
lang: et
lemmatizer: {marks: "_=+"}
tagger:
  kind: paper
  decoder: seq
  analyses: none
  categories: vabamorf
  word_width: 300
  character_width: 100
  spelling_width: 150
  hidden_width: 400
  analysis_width: 50
  category_width: 10
  value_width: 150
  decoder_width: 800
  dropout: 0.5
schedule:
  epochs: 400
  patience: 50
  sgd: {learning_rate: 1, batch_sentences: 5}
  noise: {lower_case: 0, upper_case: 0, typos: 0, no_final_stop: 0}
