"""Groundwatch detects people on foot from geophones and low-resolution video."""

import os

# ONNX Runtime would otherwise report to Microsoft. It reads this when it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
