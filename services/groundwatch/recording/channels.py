"""Picks the channel of a seismic file to listen to."""

import re
from collections.abc import Sequence

from groundwatch.errors import BadInput

_VERTICAL = re.compile(r"(^|[\W_])([a-y][a-z]z|[dgesh][a-z]3|[av]?z|v|ud|up|vert|vertical)($|[\W_])", re.I)


def pick_channel(names: Sequence[str], wanted: str | None) -> int:
    """The one that is asked for by name or number, else the only one, else the vertical one."""
    if wanted is not None:
        found = [i for i, name in enumerate(names) if f".{name}".lower().endswith(f".{wanted}".lower())]
        if not found and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            found = [int(wanted) - 1]
    else:
        found = [0] if len(names) == 1 else [i for i, name in enumerate(names) if _VERTICAL.search(name.split(".")[-1])]
    if len(found) != 1:
        problem = (
            "cannot tell which channel is the vertical one" if wanted is None else f"{wanted!r} is not one channel"
        )
        raise BadInput(f"{problem} of {', '.join(names[:12])}; name it with --channel, or `channel` in the site file")
    return found[0]
