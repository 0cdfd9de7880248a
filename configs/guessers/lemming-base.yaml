kind: edit-trees
wordlist: false
