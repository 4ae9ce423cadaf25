"""`groundwatch models`: lists, pins, rolls back and installs model versions."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from groundwatch.cli.options import LOCAL_SERVER, CredentialFile, Json, Server
from groundwatch.errors import BadInput, OverLimit, Unavailable

if TYPE_CHECKING:
    from groundwatch.client import Client, Models

app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)


@app.callback()
def models(
    context: typer.Context, server: Server = LOCAL_SERVER, credential: CredentialFile = None, as_json: Json = False
) -> None:
    """List, pin, roll back and install model versions."""
    context.obj = (server, credential, as_json)
    if context.invoked_subcommand is None:
        _call(context, ("", None, False), lambda client: client.models())


def pin(
    context: typer.Context,
    number: Annotated[int, typer.Argument(min=0, max=2**31, help="By default, the one being served.")] = 0,
    server: Server = "",
    credential: CredentialFile = None,
    as_json: Json = False,
) -> None:
    """Serve one version, and stop adaptation from replacing it."""
    _call(context, (server, credential, as_json), lambda client: client.pin_model(number))


def unpin(
    context: typer.Context, server: Server = "", credential: CredentialFile = None, as_json: Json = False
) -> None:
    """Let adaptation go on from the version being served."""
    _call(context, (server, credential, as_json), lambda client: client.unpin_model())


def rollback(
    context: typer.Context, server: Server = "", credential: CredentialFile = None, as_json: Json = False
) -> None:
    """Go back to the version before the one being served, and pin it."""
    _call(context, (server, credential, as_json), lambda client: client.roll_back_model())


def install(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE.onnx")],
    server: Server = "",
    credential: CredentialFile = None,
    as_json: Json = False,
) -> None:
    """Serve a model from `train`, and adapt from it."""
    from groundwatch.wire import MAX_MESSAGE_BYTES

    if file.stat().st_size > MAX_MESSAGE_BYTES - 1024:
        raise OverLimit(f"{file} is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB")
    _call(
        context,
        (server, credential, as_json),
        lambda client: client.install_model(file.read_bytes(), f"installed {file.name}"),
    )


for command in (pin, unpin, rollback, install):
    app.command()(command)


def _call(context: typer.Context, own: tuple[Any, ...], call: Callable[["Client"], "Models"]) -> None:
    """Options may stand before or after the subcommand."""
    import grpc
    from google.protobuf.json_format import MessageToJson

    from groundwatch.client import Client
    from groundwatch.grid import to_datetime

    address, credential, as_json = (after or before for after, before in zip(own, context.obj, strict=True))
    try:
        with Client(address, credential) as client:
            found = call(client)
    except grpc.RpcError as error:
        if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.UNIMPLEMENTED):
            raise Unavailable(
                f"no adaptation service answers at {address}; "
                "start `groundwatch up`, or check --server and --credential"
            ) from error
        raise BadInput(error.details()) from error
    if as_json:
        return print(
            MessageToJson(
                found, preserving_proto_field_name=True, always_print_fields_with_no_presence=True, indent=None
            )
        )
    print(f"{'version':>7}  {'parent':>6}  {'created':16}  {'':8}  reason")
    for each in found.versions:
        state = "" if each.number != found.wanted else "pinned" if found.pinned else "serving"
        created = to_datetime(each.created_ns).astimezone()
        print(f"{each.number:7}  {each.parent or '-':>6}  {created:%Y-%m-%d %H:%M}  {state:8}  {each.reason}")
