"""Annotated documents as CoNLL-U, vertical text or JSON Lines.

A format is a function from a batch of documents to an array of strings, whose bytes are the output.
"""
