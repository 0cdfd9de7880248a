"""Lemmatizers: tagged words in, a plain and a marked lemma for each out."""
