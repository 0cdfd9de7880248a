# Ohnomore-CRF, as in Appendix A of Pütz (2018). base.yaml says how that is read.
kind: seq2seq
attention: false
morphology: false
crf: true
character_width: 32
hidden_width: 192
input_dropout: 0.2
lstm_dropout: 0.1
learning_rate: 0.03
anneal: false
batch_size: 1024
epochs: 200
patience: 10
