# The shipped German model. Its card gives the command, and recipes/german prepares the files.
# A file that no rule names counts in full, so this recipe also takes all of GSD, HDT or TüBa-D/Z.
lang: de
analyser: lexicon
lemmatizer: de
files:
  - match: gsd-feats.conllu*
    join_hyphens: true
    repeat: 2
  - match: gsd-weak.conllu*
    columns: [lemma, upos, xpos]
    join_hyphens: true
  - match: pud-train.conllu*
    columns: [xpos, feats]
    features: [Case, Gender, Number]
    features_of: [ADJ, DET, NOUN, PRON, PROPN]
    repeat: 2
  - match: empirist-train.conllu*
    columns: [lemma, upos, xpos]
    repeat: 2
  - match: "*gsd*"
    join_hyphens: true
tagger:
  max_features: 130000
teacher:
  tagger:
    pretrained: {name: deepset/gbert-base, n_layers: 8, n_frozen_layers: 4}
    hidden_width: 192
    output_width: 256
    dropout: 0.2
  schedule:
    epochs: 2
    batch_words: 300
    learning_rate: 0.002
    noise: {lower_case: 0.02, upper_case: 0.003, typos: 0.01, no_final_stop: 0.01}
  n_words: 1500000
  student_epochs: 5
  gold_repeat: 1
