"""The annotation job and its output folder. `run.annotate_corpus` shows the whole of it."""
