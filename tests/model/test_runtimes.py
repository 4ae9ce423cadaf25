import asyncio
import hashlib
from dataclasses import replace

import numpy as np
import pytest
import torch
import tritonclient.grpc

import scenes
from groundwatch.errors import BadInput
from groundwatch.model import repository
from groundwatch.model.batching import batches
from groundwatch.model.local import LocalModel
from groundwatch.model.triton import Triton
from groundwatch.simulator import streams
from groundwatch.training.export import export, load_network
from servers import ROOT


@pytest.fixture(scope="module")
def windows():
    """In every mode, with up to six tiles."""
    usable = [w for w in streams.windows(scenes.walk_past(seconds=14, fps=4)) if w.cameras and w.seismic is not None]
    crowded = [
        replace(w, cameras=(w.cameras[0], np.concatenate([usable[0].cameras[0]] * 2), w.cameras[0])) for w in usable
    ]
    return usable + crowded + [replace(w, cameras=()) for w in usable] + [replace(w, seismic=None) for w in usable]


async def serve(server, content):
    triton = Triton(server.address)
    await triton.serve(content)
    return triton, hashlib.sha256(content).hexdigest()


async def test_pytorch_onnx_runtime_and_triton_agree(windows, triton):
    network, local = load_network(None), scenes.model()
    remote, sha256 = await serve(triton, local.content)
    spread = []
    for _, tensors in batches(windows, "compact"):
        with torch.no_grad():
            expected = network(*map(torch.from_numpy, tensors.values()))
        for outputs in (local.run(tensors), await remote.run(sha256, tensors)):
            for output, reference in zip(outputs, expected, strict=True):
                np.testing.assert_allclose(output, reference, atol=2e-4)
        spread.append(float(expected[0].std()))
    await remote.close()
    assert len(spread) == 3 and min(spread) > 0.5


async def test_triton_batches_requests_and_keeps_them_apart(windows, triton):
    remote, sha256 = await serve(triton, scenes.model().content)
    singles = [next(batches([window], "compact"))[1] for window in windows[:20]] * 4

    def counts():
        with tritonclient.grpc.InferenceServerClient(triton.address) as client:
            statistics = client.get_inference_statistics(repository.NAME).model_stats[0]
        return np.array([statistics.inference_count, statistics.execution_count])

    before = counts()
    results = await asyncio.gather(*(remote.run(sha256, tensors) for tensors in singles))
    await remote.close()
    inferences, executions = counts() - before
    assert inferences == 80 > executions
    for tensors, (logits, _) in zip(singles, results, strict=True):
        np.testing.assert_allclose(logits, scenes.model().run(tensors)[0], atol=2e-4)


async def test_triton_serves_other_weights_when_they_are_sent(windows, triton):
    network = load_network(None)
    network.heads["fused"][-1].bias.data += 2
    remote, sha256 = await serve(triton, export(network, "compact"))
    tensors = next(batches(windows, "compact"))[1]
    np.testing.assert_allclose(
        (await remote.run(sha256, tensors))[0][:, 0], scenes.model().run(tensors)[0][:, 0] + 2, atol=2e-4
    )
    await remote.close()


def test_a_score_does_not_depend_on_its_batch(windows):
    together = [score.logit for score in scenes.model().score(windows)]
    assert together == pytest.approx([scenes.model().score([window])[0].logit for window in windows], abs=1e-4)


def test_the_repository_is_up_to_date():
    for name, text in repository.configs().items():
        assert (ROOT / "model_repository" / repository.NAME / name).read_text() == text


def test_other_files_are_refused():
    with pytest.raises(BadInput, match="not a readable ONNX file"):
        LocalModel(scenes.model().content[:1000])
