"""What the steps of the cascade are built from: a log-linear ranker, suffix rules, and their storage."""
