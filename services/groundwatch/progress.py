"""Progress bars. They go to standard error, and only when that is a terminal."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

T = TypeVar("T")

stderr = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def bar() -> Progress:
    return Progress(console=stderr, transient=True, disable=not stderr.is_terminal, redirect_stdout=sys.stdout.isatty())


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    with bar() as progress:
        yield from progress.track(items, total, description=description)
