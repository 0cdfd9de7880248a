"""Morphological analysers, whose analyses the models take as hints."""
