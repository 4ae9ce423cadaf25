"""The network in PyTorch, and how it is trained and exported. Needs the `train` extra."""
