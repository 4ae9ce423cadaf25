"""The exported model: its inputs, and the two ways to run it. Nothing here needs PyTorch."""
