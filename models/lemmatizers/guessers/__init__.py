"""Lemmatizers that work from a word's letters and tag alone, after Pütz (2018)."""
