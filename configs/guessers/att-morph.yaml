# Ohnomore-Att-Morph, as in Appendix A of Pütz (2018). base.yaml says how that is read.
kind: seq2seq
attention: true
morphology: true
crf: false
character_width: 100
upos_width: 50
feature_width: 30
hidden_width: 300
input_dropout: 0.1
lstm_dropout: 0.5
learning_rate: 0.03
anneal: false
batch_size: 1024
epochs: 200
patience: 10
