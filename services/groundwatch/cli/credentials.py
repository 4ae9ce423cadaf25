"""`groundwatch credentials`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option


def credentials(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder, or one from an earlier run to add to.")],
    host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name or address by which the servers are reached.")
    ] = None,
    gateway: Annotated[
        list[str] | None, Option(metavar="NAME=SOURCE,...", help="A gateway, and the sources that it may send.")
    ] = None,
    operator: Annotated[list[str] | None, Option(metavar="NAME", help="A person or program on watch.")] = None,
    revoke: Annotated[list[str] | None, Option(metavar="NAME", help="Withdraw this credential.")] = None,
) -> None:
    """Make the TLS certificate and credentials for other machines. Options may be repeated."""
    from groundwatch.security.access import Caller
    from groundwatch.security.issue import issue

    if not operator and not (folder / "server").exists():
        operator = ["operator"]
    callers = [Caller(name=name, role="operator") for name in operator or ()]
    for name, _, sources in (each.partition("=") for each in gateway or ()):
        if not sources:
            raise BadParameter(f"name what it may send, as in {name}=geo1,cam1", param_hint="--gateway")
        callers.append(Caller(name=name, role="gateway", sources=[each.strip() for each in sources.split(",")]))
    print("\n".join(issue(folder, host or [], callers, revoke or [])) or "Nothing was asked for, so nothing changed.")
