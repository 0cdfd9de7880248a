"""`morphray jackknife`: a treebank re-tagged by models that never saw what they tag."""
