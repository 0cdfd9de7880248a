"""The pretrained encoder that makes the default network a large model."""
