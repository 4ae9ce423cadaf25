import asyncio

import pytest

from groundwatch.errors import Unavailable
from groundwatch.serving.jobs import repeat


async def stops(work, turns):
    task = asyncio.ensure_future(work)
    for _ in range(turns):
        await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task], timeout=30)
    return task.cancelled()


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("turns", range(1, 12))
async def test_redis_calls_stop_at_whatever_moment_they_are_cancelled(store, turns, piped):
    async def calls():
        for _ in range(50):
            await (store.redis.pipeline(transaction=False).ping().execute() if piped else store.redis.ping())

    assert await stops(calls(), turns)


async def test_a_job_stops_even_if_an_outage_hides_its_cancellation():
    failures = [Unavailable("the broker is away")]

    async def job():
        try:
            await asyncio.Event().wait()
        finally:
            if failures:
                raise failures.pop()

    before = asyncio.all_tasks()
    assert await stops(repeat(job), turns=5)
    assert not failures and asyncio.all_tasks() == before


async def test_a_job_outlasts_an_outage_but_no_other_failure():
    failures = [ZeroDivisionError(), Unavailable("Triton is away")]

    async def job():
        raise failures.pop()

    with pytest.raises(ZeroDivisionError):
        await repeat(job)
