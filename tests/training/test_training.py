import hashlib
import json
import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import scenes
from groundwatch.model.batching import batches
from groundwatch.model.inputs import Channel
from groundwatch.model.layout import Mode
from groundwatch.model.local import DEFAULT_MODEL, LocalModel
from groundwatch.model.triton import Triton
from groundwatch.simulator import streams
from groundwatch.training import fit as fitting
from groundwatch.training import job, simulated, stages, variants
from groundwatch.training.examples import Examples, Hint
from groundwatch.training.export import export, load_network, new_network
from groundwatch.training.recipe import Run
from groundwatch.training.recorded import read_split
from groundwatch.training.variants import JOINS, Fusion, LateFusion, Seismic, Visual
from groundwatch.training.varying import mirror_and_cut
from servers import groundwatch

torch.set_num_threads(1)
SCENE = scenes.walk_past(seconds=24, fps=4)
VARIANTS = {
    **{
        f"{kind.__name__} {reduced}": lambda kind=kind, reduced=reduced: kind(reduced)
        for kind in (Seismic, Visual)
        for reduced in (0, 1)
    },
    **{name: lambda join=join: Fusion(Seismic(True), Visual(True), join()) for name, join in JOINS.items()},
    "LSTM": variants.VisualLstm,
    "average": lambda: LateFusion(Seismic(False), Visual(False), variants.average),
    "Dempster-Shafer": lambda: LateFusion(Seismic(False), Visual(False), variants.dempster_shafer),
}


def examples_of(preset):
    windows = [each for each in streams.windows(SCENE, preset) if each.cameras and each.seismic is not None]
    return windows, Examples.of(((w, SCENE.positive("zone01", np.array([w.window / 2]))[0]) for w in windows), preset)


@pytest.fixture(scope="module")
def examples():
    return examples_of("compact")[1]


def loss_of(score, examples):
    logits = stages.predict(score, examples, np.arange(len(examples)))
    return np.logaddexp(0, np.where(examples.labels, -logits, logits)).mean()


@pytest.mark.parametrize("name", VARIANTS)
def test_each_of_the_papers_models_learns(examples, name):
    torch.manual_seed(0)
    model = VARIANTS[name]()
    before = loss_of(model, examples)
    fitting.fit(model, stages.mode_loss(model, model, examples, Mode.FUSED, 16), steps=40, seed=0, rate=0.01)
    assert loss_of(model, examples) < 0.7 * before


async def test_the_paper_preset_trains_exports_and_serves(triton):
    torch.manual_seed(0)
    (windows, examples), network = examples_of("paper"), new_network("paper")
    before = network.embed_fused.fuse.weight.clone()
    fitting.fit(
        network, stages.mode_loss(network, stages.scorer(network, Mode.FUSED), examples, Mode.FUSED, 3), steps=2, seed=0
    )
    assert not torch.equal(before, network.embed_fused.fuse.weight)
    content, tensors = (
        export(network, "paper"),
        next(batches([*windows[:2], replace(windows[0], cameras=())], "paper"))[1],
    )
    expected = network(*map(torch.from_numpy, tensors.values()))[0].detach()
    remote = Triton(triton.address)
    await remote.serve(content)
    for logits, _ in (
        LocalModel.tried(content, "", "paper").run(tensors),
        await remote.run(hashlib.sha256(content).hexdigest(), tensors),
    ):
        np.testing.assert_allclose(logits, expected, atol=1e-3)
    await remote.close()


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_CHECKPOINT_S", 0)

    def train(checkpoint, calls):
        torch.manual_seed(0)
        model, allowed = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 1)), iter(range(calls))

        def loss(rng):
            next(allowed)
            return model(torch.tensor(rng.normal(size=(8, 4))).float()).square().mean()

        fitting.fit(model, loss, steps=10, seed=0, checkpoint=checkpoint)
        return model.state_dict()

    with pytest.raises(StopIteration):
        train(tmp_path / "saved", 6)
    torch.testing.assert_close(train(tmp_path / "saved", 4), train(None, 10), atol=0, rtol=0)


def test_hints_mark_the_walker_where_the_tiles_show_one():
    examples = simulated.examples_of(SCENE, "compact", simulated.KINDS["field"])
    assert np.array_equal(examples.margins_m >= 0, examples.labels) and examples.labels.any()
    batch = examples.take(np.flatnonzero(examples.seen & (examples.margins_m > 3)))
    mirror_and_cut(np.random.default_rng(0), batch)
    shown = batch.tiles[:, 0, Channel.OUTLINE].max(axis=1).argmax(axis=1)
    weights = batch.hints[:, 0, Hint.PERSON].sum(axis=1)
    hinted = weights @ (4 * np.arange(9) + 1.5) / weights.sum(axis=1)
    assert len(shown) > 3 and np.ptp(hinted) > 8 and np.median(np.abs(shown - hinted)) < 1.5


def test_a_split_keeps_whole_sensors_apart(recording):
    split = read_split([recording], "compact", 0.5, 0)
    assert sorted(name[:3] for _, name in split.held_out) == ["cam", "geo"]
    for part in ("seismic", "tiles"):
        sides = [
            {row.tobytes() for row in getattr(each, part) if row.any()} for each in (split.train, split.validation)
        ]
        assert all(sides) and not sides[0] & sides[1]


@pytest.mark.parametrize("own", [True, False])
def test_train_then_evaluate(tmp_path, recording, own):
    model, report = tmp_path / "new.onnx", tmp_path / "report.html"
    arguments = (recording, "--scale", 0.01) if own else ("--scale", 0.0001)
    trained = json.loads(
        groundwatch("train", model, *arguments, "--json", env=os.environ | {"OMP_NUM_THREADS": "1"}).stdout
    )
    assert trained["data"] == ("recordings" if own else "simulated") and model.read_bytes() != scenes.model().content
    measured = json.loads(groundwatch("evaluate", recording, "--model", model, "--json", "--report", report).stdout)
    assert measured["windows"] > 150 and re.search("<svg|<img", report.read_text())
    if own:
        assert measured["f1"] > 0.9 and measured["passes_found"] == measured["passes"] > 0


def test_training_again_on_corrected_labels_gives_another_model(tmp_path, recording):
    own, run = shutil.copytree(recording, tmp_path / "own"), Run("compact", 0, 0.001, tmp_path / "work")
    (own / "tracks.csv").unlink()

    def trained(span):
        (own / "labels.csv").write_text(f"zone,start_s,end_s\nzone01,{span}\n")
        job.train(tmp_path / "new.onnx", run, [own], DEFAULT_MODEL, 0)
        return load_network(tmp_path / "new.onnx").heads["fused"][0].weight

    first = trained("1,8")
    assert not torch.equal(trained("10,30"), first) and torch.equal(trained("1,8"), first)
