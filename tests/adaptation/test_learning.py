"""A geophone under snow or in frost, with a camera that still sees the walkers."""

from dataclasses import replace

import numpy as np
import pytest

import scenes
from groundwatch import detect
from groundwatch.adaptation.heads import Heads
from groundwatch.adaptation.pool import Pool
from groundwatch.adaptation.step import Adapter
from groundwatch.adaptation.teacher import guess
from groundwatch.client import Client
from groundwatch.model.guard import Labelled, read_guard
from groundwatch.model.layout import Mode
from groundwatch.recording.recording import Recording
from groundwatch.simulator import actors, streams
from groundwatch.simulator.actors import Crossing
from groundwatch.simulator.files import write_recording
from groundwatch.simulator.ground import Ground
from servers import Service, groundwatch, wait_for

TRAINED, GUARD = Heads.read(scenes.model().content), read_guard(scenes.model().metadata)


def recorded(folder, change):
    """A walker every 40 s, on ground that `change` has altered."""
    scene, rng, draw = scenes.walk_past(seconds=400, fps=4, rate_hz=250), np.random.default_rng(0), Ground.draw
    ways = [Crossing(at_s, scene.geophones["geo01"] + 2, rng.uniform(0, 6), 25) for at_s in range(25, 400, 40)]
    scene = replace(scene, actors=[actors.people(rng, way, "walk")[0] for way in ways])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Ground, "draw", lambda *arguments: change(draw(*arguments)))
        write_recording(scene, folder)
    return scene, folder


@pytest.fixture(scope="module")
def snowy(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("snowy"), lambda ground: replace(ground, ring=0.03 * ground.ring))


@pytest.fixture(scope="module")
def frosty(tmp_path_factory):
    return recorded(
        tmp_path_factory.mktemp("frosty"), lambda ground: replace(ground, absorption=0.6 * ground.absorption)
    )


def pooled(scores):
    pool = Pool(TRAINED, 1)
    for window, score in enumerate(scores):
        pool.add("zone", window, score.mode, score.embedding)
    return pool.recent()


def adapted(recent, verdicts=()):
    adapter, heads, rng = Adapter(TRAINED, GUARD), TRAINED, np.random.default_rng(0)
    for _ in range(20):
        heads = candidate.heads if (candidate := adapter.step(heads, recent, verdicts, rng)) else heads
    return heads


@pytest.mark.parametrize("weather", ["snowy", "frosty"])
def test_the_camera_teaches_without_labels(request, weather):
    scene, folder = request.getfixturevalue(weather)
    scores = list(detect.scores(detect.Reading(Recording.open(folder), "compact").windows(), scenes.model()))
    truth = scene.positive("zone01", np.array([scenes.seconds(each.window) for each in scores]))
    embeddings = np.array([each.embedding for each in scores])
    before, after = (
        ((heads.logits(embeddings)[:, Mode.FUSED] > 0) != truth).sum() for heads in (TRAINED, adapted(pooled(scores)))
    )
    assert after < 0.9 * before


@pytest.fixture(scope="module")
def unseen_visitor():
    """Heard every minute, and never seen."""
    there, empty = (
        list(streams.windows(each)) for each in (scenes.walk_past(fps=4), scenes.walk_past(fps=4).without_people())
    )
    return (
        scenes.model().score([replace(a, cameras=b.cameras) for a, b in zip(there, empty, strict=True)] + empty[-40:])
        * 8
    )


def test_somebody_who_is_only_heard_is_never_learned_as_background(unseen_visitor):
    recent = pooled(unseen_visitor)
    guesses, found = guess(recent), recent.logits[:, Mode.FUSED] > 0
    assert found.sum() > 50 and guesses.protected[found].all() and not (guesses.known & ~guesses.person & found).any()
    assert adapted(recent) is TRAINED


def test_a_verdict_outranks_that_protection(unseen_visitor):
    judged = np.array([each.embedding for each in unseen_visitor[:80] if each.logit > 0][::4])
    verdicts = Labelled(judged, np.full(len(judged), Mode.FUSED), np.zeros(len(judged), bool))
    said = adapted(pooled(unseen_visitor), [verdicts]).logits(judged)[:, Mode.FUSED] > 0
    assert said.sum() < len(judged)


def test_the_service_publishes_and_the_scorer_follows(stack, tmp_path, snowy):
    (tmp_path / "site.yaml").write_text((snowy[1] / "site.yaml").read_text() + "adapt_every_s: 0.1\n")
    up = stack.enter_context(Service(tmp_path, "up", tmp_path / "site.yaml"))
    groundwatch("gateway", snowy[1], "--server", up.address, "--speed", 0)
    with Client(up.address) as client:
        alarm = next(client.alarms())
        wait_for(lambda: client.give_verdict(alarm.id, True) and up.metric("model_version") > 1)
        first = client.models().versions[-2]
    assert first.parent == 1 and "adapted" in first.reason and any("guard_f1_loss" in each for each in first.checks)
