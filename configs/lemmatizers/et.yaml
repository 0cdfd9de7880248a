kind: cascade
marks: "_=+"
guessing: {guesser: {kind: seq2seq, epochs: 8}, reranking: {beam: 2}, below: 0.9, weight: 0.4}
