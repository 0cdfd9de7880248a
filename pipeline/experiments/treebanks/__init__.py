"""`morphray convert`: Tartu's annotated corpora as CoNLL-U, split for training."""
