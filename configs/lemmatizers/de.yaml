kind: cascade
infixes: {ge: "", zu: ""}
doubted: [NOUN]
