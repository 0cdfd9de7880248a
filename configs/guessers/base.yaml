# Ohnomore-Base, as in Appendix A of Pütz (2018). Its dropout figures, 0.8 and 0.9, are read as the shares kept.
# It gives no batch size, so that one is ours.
kind: seq2seq
attention: false
morphology: false
crf: false
character_width: 32
hidden_width: 192
input_dropout: 0.2
lstm_dropout: 0.1
learning_rate: 0.03
anneal: false
batch_size: 1024
epochs: 200
patience: 10
