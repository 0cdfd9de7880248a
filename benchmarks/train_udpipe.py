"""Train UDPipe 1's tokenizer and tagger, as a peer: python benchmarks/train_udpipe.py TRAIN.conllu MODEL"""

import sys
from pathlib import Path

from ufal.udpipe import InputFormat, ProcessingError, Sentence, Sentences, Trainer

from morphray.models.data import conllu

treebank, model = sys.argv[1:]
reader, sentences, error = InputFormat.newConlluInputFormat(), Sentences(), ProcessingError()
reader.setText("".join(map(str, conllu.read(treebank))))
while reader.nextSentence(sentence := Sentence(), error):
    sentences.push_back(sentence)
options = "epochs=4", "iterations=4", Trainer.NONE
trained = Trainer.train("morphodita_parsito", sentences, Sentences(), *options, error)
if error.occurred():
    sys.exit(error.message)
Path(model).write_bytes(trained)
