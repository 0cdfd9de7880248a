"""The default tagger, rearranged for speed on a CPU. Tests hold it to the plain network."""
