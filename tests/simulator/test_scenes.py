import numpy as np

from groundwatch.recording.recording import Recording
from groundwatch.simulator.scene import field
from groundwatch.site import load_site
from servers import groundwatch


def test_the_default_is_the_papers_site():
    scenes = [field(seed, 240) for seed in range(30)]
    assert sum(len(zone.regions) for zone in scenes[0].zones.values()) == 64
    distances = [
        np.linalg.norm(lens.xy_m - spot) for s in scenes for lens in s.lenses.values() for spot in s.geophones.values()
    ]
    assert min(distances) >= 50 and max(distances) <= 140
    assert 0.16 < np.mean([s.positive(zone, np.arange(240.0)).mean() for s in scenes for zone in s.zones]) < 0.24


def test_simulate_writes_the_same_ordinary_files_for_the_same_seed(tmp_path):
    small = ("--seconds", 5, "--geophones", 2, "--cameras", 1, "--fps", 5)
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        groundwatch("simulate", tmp_path / name, "--seed", seed, *small)
    for file in ("geo01.mseed", "cam1.mp4", "site.yaml"):
        assert (
            (tmp_path / "a" / file).read_bytes()
            == (tmp_path / "b" / file).read_bytes()
            != (tmp_path / "c" / file).read_bytes()
        )
    recording = Recording.open(tmp_path / "a")
    assert next(recording.read("geo01")).rate_hz == 4096 and next(recording.read("cam1")).encoding == "h264"
    assert load_site(tmp_path / "a/site.yaml").cameras["cam1"].width == 640
    assert "not empty" in groundwatch("simulate", tmp_path / "a", check=False).stderr
