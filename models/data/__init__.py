"""Sentences, tags and labels, in memory and as CoNLL-U."""
