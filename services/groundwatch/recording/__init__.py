"""Recordings on disk: seismic files, video files and labels."""
