"""Runs the examples in the docs."""

import hmac
import json
import os
import re
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
import soundfile

import scenes
from groundwatch.site import load_site
from servers import ROOT, Service

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ENV = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    return [textwrap.dedent(each) for each in found]


@pytest.fixture
def up(tmp_path):
    (tmp_path / "site.yaml").write_text(blocks("api.md", "yaml")[0])
    with Service(tmp_path, "up", tmp_path / "site.yaml") as service:
        yield service


@pytest.mark.parametrize("page", ["sensors.md", "site-file.md"])
def test_site_files(tmp_path, page):
    (tmp_path / "site.yaml").write_text(blocks(page, "yaml")[0])
    assert len(load_site(tmp_path / "site.yaml").live_sources) == 2


def test_the_commands_on_files(tmp_path):
    subprocess.run(["sh", "-ec", blocks("sensors.md", "sh")[-1]], cwd=tmp_path, env=ENV, check=True)
    assert (tmp_path / "report.html").exists()


def test_the_python_client(tmp_path, up):
    samples = scenes.walk_past_samples()
    soundfile.write(tmp_path / "steps.wav", samples.values, round(samples.rate_hz), "DOUBLE")
    code = blocks("api.md", "python")[0].replace("127.0.0.1:50051", up.address)
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True, timeout=60).startswith("gate")


def test_grpcurl(stack, tmp_path, up):
    first, values = json.loads(blocks("api.md", "json")[0]), scenes.walk_past_samples().values.reshape(-1, 500)
    with (tmp_path / "chunks.json").open("w") as file:
        for i, second in enumerate(values):
            changes = {
                "sequence": i + 1,
                "start_ns": str(int(first["start_ns"]) + i * 10**9),
                "samples": second.tolist(),
            }
            print(json.dumps(first | changes), file=file)
    (tmp_path / "protos").symlink_to(ROOT / "protos")
    script = blocks("api.md", "sh")[0].replace("127.0.0.1:50051", up.address)
    shell = subprocess.Popen(["sh", "-ec", script], cwd=tmp_path, env=ENV, stdout=subprocess.PIPE, text=True)
    assert any('"change": "START"' in line for line in shell.stdout)


def test_the_signature_check():
    exec(blocks("api.md", "python")[1], names := {})
    now = str(int(time.time()))
    signature = hmac.new(b"key", now.encode() + b".{}", "sha256").hexdigest()
    headers = {"Groundwatch-Timestamp": now, "Groundwatch-Signature": f"sha256={signature}"}
    assert names["is_genuine"](b"key", headers, b"{}") and not names["is_genuine"](b"key", headers, b"[]")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]


def test_no_service_imports_another():
    services = {"seismic", "flow", "fusion", "adaptation", "console", "gateway"}
    for name in services:
        text = "".join(path.read_text() for path in (ROOT / "services/groundwatch" / name).glob("*.py"))
        assert set(re.findall(r"(?:from|import) groundwatch\.(\w+)", text)) & services == {name}
