"""Groundwatch detects people on foot from geophones and low-resolution video."""
