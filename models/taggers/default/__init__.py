"""The network of the shipped models, in plain torch. It is what trains, and what runs on a GPU."""
