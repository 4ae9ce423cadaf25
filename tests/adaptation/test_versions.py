import asyncio
import json

import numpy as np

import scenes
from groundwatch.adaptation.heads import Heads
from groundwatch.model.layout import Mode
from groundwatch.model.local import LocalModel
from groundwatch.simulator import streams
from groundwatch.store.models import KEPT_VERSIONS, Registry
from servers import Service, groundwatch


async def test_of_two_replicas_only_one_publishes_and_a_pin_stops_both(store):
    registry = Registry(store)
    await registry.install_first(b"trained", "first")
    parent = await registry.version(1)
    published = await asyncio.gather(*(Registry(store).publish(parent, each, "adapted", {}) for each in (b"a", b"b")))
    assert sorted(published) == [False, True]
    await registry.roll_back()
    assert not await registry.publish(parent, b"c", "adapted", {})
    await registry.unpin()
    assert await registry.publish(parent, b"c", "adapted", {"drift": 0.5})
    newest = (await registry.models()).versions[0]
    assert (newest.number, newest.parent, newest.checks["drift"]) == (3, 1, 0.5)


async def test_old_versions_are_pruned_but_never_the_trained_one(store):
    registry = Registry(store)
    await registry.install_first(b"trained", "first")
    for number in range(1, 50):
        await registry.publish(await registry.version(number), b"adapted", "", {})
    assert [each.number for each in (await registry.models()).versions] == [*range(50, 50 - KEPT_VERSIONS, -1), 1]


def test_heads_in_numpy_are_the_heads_in_the_file():
    model = scenes.model()
    windows, heads = list(streams.windows(scenes.walk_past(seconds=8, fps=4))), Heads.read(model.content)
    head = heads.networks[Mode.VISUAL]
    changed = heads.with_head(Mode.VISUAL, head.moved(0.2 * head.weights))
    scores = LocalModel(changed.written_into(model.content)).score(windows)
    embeddings, logits = np.array([each.embedding for each in scores]), [each.logits for each in scores]
    np.testing.assert_allclose(changed.logits(embeddings), logits, atol=1e-4)
    assert not np.allclose(heads.logits(embeddings), logits, atol=0.1)


def test_the_models_command(stack, tmp_path, recording):
    up = stack.enter_context(Service(tmp_path, "up", recording / "site.yaml", "--data", tmp_path / "data"))

    def models(*arguments):
        result = groundwatch("models", *arguments, "--server", up.address, "--json", check=False)
        return result.stderr or tuple(json.loads(result.stdout)[key] for key in ("wanted", "pinned"))

    (tmp_path / "whole.onnx").write_bytes(scenes.model().content)
    (tmp_path / "half.onnx").write_bytes(scenes.model().content[:9000])
    assert "nothing to roll back to" in models("rollback")
    assert "not a readable ONNX file" in models("install", tmp_path / "half.onnx")
    assert models("install", tmp_path / "whole.onnx") == (2, False)
    assert models("rollback") == (1, True)
    assert "no model version 9" in models("pin", 9)
    up.stop()
    up.start()
    assert models() == (1, True)
