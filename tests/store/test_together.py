import asyncio

import pytest

from groundwatch.store.together import Together


async def test_calls_of_one_moment_share_a_trip_and_get_their_own_replies():
    trips = []

    async def send(calls):
        trips.append(len(calls))
        return [-each for each in calls]

    together = Together(send)
    assert await asyncio.gather(*map(together, range(70))) == [-each for each in range(70)]
    assert await together(5) == -5
    assert sorted(trips) == [1, 6, 32, 32]


async def test_a_failure_reaches_everyone_and_a_cancelled_caller_nobody():
    async def send(calls):
        await asyncio.sleep(0.01)
        return [1 / each for each in calls]

    together = Together(send)
    assert {type(each) for each in await asyncio.gather(together(0), together(1), return_exceptions=True)} == {
        ZeroDivisionError
    }
    first, second = (asyncio.ensure_future(together(each)) for each in (1, 2))
    await asyncio.sleep(0)
    first.cancel()
    assert await second == 0.5
    with pytest.raises(asyncio.CancelledError):
        await first
