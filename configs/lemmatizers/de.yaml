kind: cascade
