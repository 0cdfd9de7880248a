kind: cascade
marks: "_"
linking: true
infixes: [ge]
separable: [VERB]
