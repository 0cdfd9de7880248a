kind: cascade
infixes: {ge: "", zu: ""}
doubted: [NOUN, VERB, ADJ]
guessing: {guesser: {kind: seq2seq}, below: 0.9, weight: 0.7}
