"""The fusion scorer: aligned windows in, scores and alarms out."""
