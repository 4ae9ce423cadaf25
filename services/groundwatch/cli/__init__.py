"""The `groundwatch` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import os
import sys
from typing import Annotated

import typer

from groundwatch.cli import credentials, files, live, models, training
from groundwatch.errors import GroundwatchError

app = typer.Typer(
    help="Detects people on foot from geophones and low-resolution video.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("groundwatch"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


for command in (
    live.demo,
    live.up,
    live.serve,
    live.gateway,
    files.detect,
    files.check,
    files.simulate,
    training.train,
    training.evaluate,
    files.track,
    credentials.credentials,
):
    app.command()(command)
app.add_typer(models.app, name="models")


def main() -> None:
    # The arrays are small, so these libraries' worker threads would cost more CPU than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    try:
        app()
    except* (GroundwatchError, OSError) as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        named = isinstance(error, OSError) and error.filename
        print(f"error: {f'{error.filename}: {error.strerror}' if named else error}", file=sys.stderr)  # type: ignore[attr-defined]
        status = 1
    else:
        status = 0
    sys.exit(status)
