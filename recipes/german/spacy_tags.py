"""Tag sentences with spaCy: a JSON list of lists of forms on stdin, their STTS tags on stdout.

It imports nothing from morphray, so that it can run in an environment of spaCy's own.
"""

import json
import sys

import spacy
from spacy.tokens import Doc

if __name__ == "__main__":
    nlp = spacy.load("de_core_news_lg", enable=["tok2vec", "tagger"])
    documents = nlp.pipe((Doc(nlp.vocab, words=forms) for forms in json.load(sys.stdin)), batch_size=128)
    json.dump([[token.tag_ for token in document] for document in documents], sys.stdout)
