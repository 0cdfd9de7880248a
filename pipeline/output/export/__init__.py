"""Annotated documents as CoNLL-U, vertical text or JSON Lines.

A format is a function from a batch of documents to arrays of strings, whose bytes are the output.
Each array covers a bounded number of words, so memory does not follow the size of a document's lines.
"""
