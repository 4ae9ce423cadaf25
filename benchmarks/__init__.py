"""Run each as a module from the project's folder: `python -m benchmarks.speed`."""

import os
import sys
from pathlib import Path

# The same threading as the command line sets, before any library reads it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
sys.path.append(str(Path(__file__).parent.parent / "tests"))
