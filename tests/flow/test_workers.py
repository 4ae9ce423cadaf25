import os
from concurrent.futures import BrokenExecutor

import numpy as np
import psutil
import pytest

from groundwatch.flow import workers
from groundwatch.flow.windows import FlowWindows
from scenes import walk_past, walk_past_frames


async def test_a_large_site_gets_processes_with_the_same_results_and_hears_of_their_death(monkeypatch):
    monkeypatch.setattr(workers, "_PIXELS_PER_WORKER", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    scene, frames, others = walk_past(), walk_past_frames()[:40], set(psutil.Process().children())
    pool = workers.Workers(scene.site)
    try:
        await pool.check()
        remote = await pool.open("cam1").call(FlowWindows.push, frames)
        local = FlowWindows("cam1", scene.site.cameras["cam1"], scene.zones).push(frames)
        assert np.array_equal(remote[-1].features["zone01"], local[-1].features["zone01"])
        started = [each for each in set(psutil.Process().children()) - others if "spawn_main" in str(each.cmdline())]
        assert len(started) == 2
        started[0].kill()
        with pytest.raises(BrokenExecutor):
            await pool.check()
    finally:
        pool.close()
