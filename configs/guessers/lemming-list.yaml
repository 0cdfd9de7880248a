kind: edit-trees
wordlist: true
