kind: cascade
marks: "_"
linking: true
infixes: {geë: e, geï: i, geü: u, ge: ""}
separable: [VERB]
guessing: {guesser: {kind: seq2seq}, below: 0.9, weight: 0.7}
