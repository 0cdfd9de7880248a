kind: cascade
marks: "_"
