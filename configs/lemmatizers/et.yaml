kind: cascade
marks: "_=+"
