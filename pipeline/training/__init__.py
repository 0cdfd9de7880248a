"""`morphray train`: from CoNLL-U files to a model folder, on Ray Train."""
