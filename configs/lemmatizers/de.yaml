kind: cascade
infixes: [ge, zu]
