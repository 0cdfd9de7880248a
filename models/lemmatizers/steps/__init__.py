"""The steps of the cascade: the lemma in lower case, its capitals, its marks and a verb's particle."""
