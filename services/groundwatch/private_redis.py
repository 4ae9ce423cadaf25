"""A Redis of our own, on a socket that only this user can open."""

import asyncio
import fcntl
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from groundwatch.errors import Unavailable

#: The server stops when our end of this pipe closes, so that even SIGKILL leaves no Redis behind.
_LEASH = 'exec 3<&0; "$@" </dev/null 3<&- & server=$!; (read -r _ <&3; kill $server) & wait $server'


def find_server() -> str:
    """On PATH, or beside this Python, where `make setup` puts it."""
    for folder in (None, str(Path(sys.executable).parent)):
        if found := shutil.which("redis-server", path=folder) or shutil.which("valkey-server", path=folder):
            return found
    raise Unavailable(
        "no redis-server on PATH: install Redis 7 or later "
        "(apt install redis-server, brew install redis, or conda install -c conda-forge redis-server)"
    )


@asynccontextmanager
async def private_redis(folder: Path) -> AsyncIterator[str]:
    """Yields its URL, and fails if the server stops, which nothing else would start again. Data stays in `folder`."""
    program = find_server()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Socket paths are limited to about 100 bytes, which `folder` may exceed.
    with (folder / "lock").open("w") as lock, tempfile.TemporaryDirectory(prefix="gw-") as short:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Unavailable(f"another `groundwatch up` is using {folder}") from None
        socket, log = Path(short, "redis.sock"), folder.resolve() / "redis.log"
        options = {
            "port": 0,
            "unixsocket": socket,
            "dir": folder,
            "appendonly": "yes",
            "save": "",
            "logfile": log,
        }
        arguments = [str(each) for key, value in options.items() for each in (f"--{key}", value)]
        log.write_text("")
        server = await asyncio.create_subprocess_exec(
            "sh",
            "-c",
            _LEASH,
            "sh",
            program,
            *arguments,
            stdin=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            start_new_session=True,
            pass_fds=[lock.fileno()],
        )

        async def watch() -> None:
            await server.wait()
            raise Unavailable(f"Redis stopped; see {log}")

        try:
            async with asyncio.TaskGroup() as group:
                watching = group.create_task(watch())
                while not await _answers(socket):
                    await asyncio.sleep(0.02)
                yield f"unix://{socket}"
                watching.cancel()
        finally:
            assert server.stdin is not None
            server.stdin.close()
            await server.wait()


async def _answers(socket: Path) -> bool:
    with suppress(OSError):
        reader, writer = await asyncio.open_unix_connection(socket)
        writer.write(b"PING\r\n")
        reply = await reader.readline()
        writer.close()
        return reply == b"+PONG\r\n"
    return False
