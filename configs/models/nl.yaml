# The shipped Dutch model. Its card gives the command.
lang: nl
lemmatizer: nl
files:
  # LassySmall's 2017 edition has no XPOS, no Poss feature and no marks in its lemmas.
  - match: "*-2017.conllu*"
    columns: [plain_lemma, upos, feats]
    features: [Case, Definite, Degree, Gender, Number, Person, PronType, Reflex, Tense, VerbForm]
tagger:
  max_features: 50000
  dropout: 0.3
schedule:
  epochs: 12
