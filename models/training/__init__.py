"""Training a model in one process, or in several that share gradients."""
