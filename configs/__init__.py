"""YAML settings: each language, and each model's recipe."""
