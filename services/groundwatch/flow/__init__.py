"""The flow service: video in, one report of motion per window out."""
