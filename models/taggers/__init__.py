"""Taggers: words and their analyses in, a tag and a confidence for each word out."""
