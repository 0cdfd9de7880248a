kind: cascade
infixes: {ge: "", zu: ""}
doubted: [NOUN, VERB, ADJ]
