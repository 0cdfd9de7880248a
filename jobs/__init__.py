"""The commands: each turns arguments into a config and makes one call."""
