"""Labels for what a treebank lacks, from a lexicon's readings and rules about their context."""
