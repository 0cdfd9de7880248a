# The shipped Dutch model. Its card gives the command.
lang: nl
lemmatizer: nl
files:
  # LassySmall's 2017 edition has no XPOS and no marks in its lemmas.
  - match: "*-2017.conllu*"
    columns: [plain_lemma, upos, feats]
tagger:
  max_features: 50000
schedule:
  epochs: 20
