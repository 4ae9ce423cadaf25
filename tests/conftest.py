import sys
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

import scenes
import servers
from groundwatch.simulator.files import write_recording
from groundwatch.store.connection import connect

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def _redis_server(tmp_path_factory):
    with servers.Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def redis(_redis_server):
    _redis_server.client.flushall()
    return _redis_server


@pytest.fixture
async def store(redis):
    store = await connect(redis.url)
    yield store
    await store.redis.aclose()


@pytest.fixture(scope="session")
def triton(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("Triton runs only on Linux")
    with servers.Triton(tmp_path_factory.mktemp("triton")) as server:
        yield server


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """50 s of two zones and two cameras, with one walker."""
    folder = tmp_path_factory.mktemp("recording")
    write_recording(scenes.walk_past(seconds=50, geophones=2, cameras=2, fps=6), folder)
    return folder
