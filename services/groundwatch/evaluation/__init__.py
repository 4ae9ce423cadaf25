"""Measures scores and alarms against labels."""
