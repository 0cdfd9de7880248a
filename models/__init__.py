"""Taggers, lemmatizers, their training and scoring. Nothing here imports Ray or EstNLTK."""
