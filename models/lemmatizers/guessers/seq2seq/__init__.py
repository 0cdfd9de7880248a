"""The thesis's character seq2seq lemmatizers."""
