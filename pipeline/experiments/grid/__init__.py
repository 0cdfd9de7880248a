"""`morphray grid`: many recipes on several corpora, and the tables of their scores."""
