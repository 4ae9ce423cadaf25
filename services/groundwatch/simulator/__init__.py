"""Simulated sites: what moves there, how the ground rings and what the cameras see."""
