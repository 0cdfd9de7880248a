"""Scoring annotations against a treebank's."""
