"""Certificates and credentials: making them, and checking them."""
