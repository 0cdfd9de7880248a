"""Corpora in and out, segmenting, analysers, the stages and the Ray jobs."""
