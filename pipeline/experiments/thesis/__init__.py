"""`morphray thesis`: the protocol by which Pütz (2018) compares lemmatizers."""
