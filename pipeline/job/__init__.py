"""The annotation job on Ray. `run.annotate_corpus` shows the whole of it."""
