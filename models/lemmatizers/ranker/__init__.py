"""What the steps of the cascade are built from: hashed strings, suffix rules and a log-linear ranker."""
