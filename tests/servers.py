"""Real processes for tests and benchmarks, all on loopback."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import redis
from prometheus_client.parser import text_string_to_metric_families

from groundwatch.private_redis import find_server

ROOT = Path(__file__).parent.parent
GROUNDWATCH = [sys.executable, "-m", "groundwatch"]

_first_port = 12_000 + 1000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 10_000
_ports = itertools.cycle(range(_first_port + os.getpid() % 500, _first_port + 1000))


def free_port():
    """Each test worker has its own range, below the ports that the system gives to outgoing connections."""
    for port in _ports:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def program(name):
    found = shutil.which(
        name, path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
    )
    assert found, f"{name} is missing: run `make programs`"
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, timeout_s=60):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {timeout_s} s"
        time.sleep(0.05)
    return value


def groundwatch(*arguments, check=True, **options):
    result = subprocess.run([*GROUNDWATCH, *map(str, arguments)], capture_output=True, text=True, **options)
    assert not check or result.returncode == 0, result.stderr
    return result


class Server:
    def __init__(self, command, folder, name, env=None, port=None):
        self.port = port
        self.command, self.env = (
            [str(each) for each in command],
            {**os.environ, "PYTHONFAULTHANDLER": "1", **(env or {})},
        )
        self.log = Path(folder) / f"{name}.log"
        self.process = None

    def launch(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command,
                stdout=log,
                stderr=log,
                env=self.env,
                cwd=self.log.parent,
                start_new_session=True,
            )
        return self

    def until_ready(self):
        def ready():
            assert self.process.poll() is None, self.log.read_text()
            return self.ready()

        wait_for(ready, 60)
        return self

    def start(self):
        return self.launch().until_ready()

    def ready(self):
        return not self.port or listens(self.port)

    def signal(self, number):
        os.killpg(self.process.pid, number)

    def kill(self):
        if self.process.poll() is None:
            self.signal(signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def __enter__(self):
        return self if self.process else self.start()

    def __exit__(self, *_):
        self.kill()


class Redis(Server):
    def __init__(self, folder, *options):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        data = Path(folder) / f"redis-{self.port}"
        data.mkdir()
        command = [
            find_server(),
            "--bind",
            "127.0.0.1",
            "--port",
            self.port,
            "--dir",
            data,
            "--save",
            "",
            *options,
        ]
        super().__init__(command, folder, data.name, port=self.port)
        self.client = redis.Redis(port=self.port, host="127.0.0.1", retry=None, protocol=2)

    def ready(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False


class Triton(Server):
    def __init__(self, folder, *options):
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        super().__init__([ROOT / "scripts/triton", "--grpc-port", port, *options], folder, f"triton-{port}", port=port)

    def ready(self):
        import tritonclient.grpc

        try:
            with tritonclient.grpc.InferenceServerClient(
                self.address, channel_args=[("grpc.use_local_subchannel_pool", 1)]
            ) as client:
                return client.is_model_ready("groundwatch")
        except tritonclient.grpc.InferenceServerException:
            return False


class Service(Server):
    """`groundwatch serve` or `groundwatch up`."""

    def __init__(self, folder, *arguments, env=None):
        port, self.metrics_port = free_port(), free_port()
        self.address = f"127.0.0.1:{port}"
        self.console_port = free_port()
        self.console = f"http://127.0.0.1:{self.console_port}"
        ports = ("--port", port, "--metrics-port", self.metrics_port, "--console-port", self.console_port)
        command = [*GROUNDWATCH, *arguments, *ports]
        super().__init__(command, folder, f"{arguments[1] if arguments[0] == 'serve' else 'up'}-{port}", env, port)

    def ready(self):
        return listens(self.metrics_port) and listens(self.port)

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        with urllib.request.urlopen(f"http://127.0.0.1:{self.metrics_port}/metrics") as response:
            families = list(text_string_to_metric_families(response.read().decode()))
        samples = [sample for family in families for sample in family.samples]
        return sum(s.value for s in samples if s.name == f"groundwatch_{name}" and labels.items() <= s.labels.items())


class Mosquitto(Server):
    def __init__(self, folder):
        port, config = free_port(), Path(folder) / "mosquitto.conf"
        config.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
        super().__init__([program("mosquitto"), "-c", config], folder, "mosquitto", port=port)


def start_all(stack, *servers):
    """Starts them side by side, and has `stack` stop them."""
    for server in servers:
        stack.enter_context(server.launch())
    return [server.until_ready() for server in servers]
