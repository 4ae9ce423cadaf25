"""The console in a real Chromium. `SCREENSHOTS=DIR pytest` keeps pictures of it."""

import csv
import os
import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from groundwatch.client import Client
from groundwatch.site import Zone
from servers import GROUNDWATCH, Server, Service, free_port, groundwatch, program, wait_for

DESKTOP, PHONE = {"width": 1180, "height": 720}, {"width": 375, "height": 740}
expect.set_options(timeout=40_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page(viewport=DESKTOP)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


def look(page, name):
    for size, suffix in ((PHONE, "-phone"), (DESKTOP, "")):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}{suffix}.png")


def test_an_operator_sees_an_alarm_of_the_demo_and_marks_it_false(stack, tmp_path, page):
    port, console = free_port(), free_port()
    command = [*GROUNDWATCH, "demo", "--port", port, "--console-port", console]
    demo = stack.enter_context(Server(command, tmp_path, "demo", {"TMPDIR": str(tmp_path)}, console))
    page.goto(f"http://127.0.0.1:{console}")
    expect(page.locator("#summary")).to_contain_text("Alarm in")
    page.locator("#alarms button").last.focus()
    page.keyboard.press("Enter")
    expect(page.locator("#views img")).to_have_count(2)
    expect(page.locator("#charts svg")).to_have_count(2)
    page.wait_for_function("() => document.querySelector('#moment').max > 6")
    look(page, "evidence")
    page.get_by_role("button", name="False alarm", exact=True).click()
    with Client(f"127.0.0.1:{port}") as client:
        (verdict,) = wait_for(client.verdicts)
        assert not verdict.person and verdict.windows and verdict.alarm_id == list(client.alarms())[-1].id
    page.keyboard.press("Escape")
    expect(page.locator("#alarms")).to_contain_text("False alarm")
    look(page, "watch")

    page.get_by_role("link", name="Regions").click()
    page.locator("#drawing [name=zone]").fill("gate: no")
    page.locator("#drawing [name=zone]").blur()
    area = page.locator("#canvas").bounding_box()
    for share, press in ((0.25, page.mouse.down), (0.5, page.mouse.up)):
        page.mouse.move(area["x"] + share * area["width"], area["y"] + share * area["height"])
        press()
    drawn = Zone.model_validate(yaml.safe_load(page.locator("#yaml").inner_text())["gate: no"])
    assert drawn.regions["cam1"] == pytest.approx((160, 90, 160, 90), abs=2)
    look(page, "regions")

    demo.signal(signal.SIGSTOP)
    expect(page.locator("#lost")).to_contain_text("Connection lost")
    look(page, "lost")
    demo.signal(signal.SIGCONT)
    expect(page.locator("#lost")).to_be_hidden()


def test_names_stay_text_models_roll_back_and_other_sites_get_nothing(stack, tmp_path, recording, page):
    name = '=<img src=x onerror="alert(1)">'
    site = yaml.safe_load((recording / "site.yaml").read_text())
    site["zones"][name] = site["zones"].pop("zone01")
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
    up = stack.enter_context(Service(tmp_path, "up", tmp_path / "site.yaml"))
    groundwatch("gateway", recording, "--server", up.address, "--speed", 0)
    groundwatch("models", "install", "model_repository/groundwatch/1/model.onnx", "--server", up.address)
    page.goto(up.console)
    page.locator("#filters [name=zone]").select_option(name)
    expect(page.locator("#alarms strong")).to_have_text([name])
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    with open(download.value.path(), encoding="utf-8-sig") as file:
        assert [row["zone"] for row in csv.DictReader(file)] == [f"'{name}"]
    page.get_by_role("link", name="Model").click()
    page.get_by_role("button", name="Roll back to v1").click()
    expect(page.locator("#versions")).to_contain_text("Pinned")
    look(page, "models")

    other = stack.enter_context(
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    )
    threading.Thread(target=other.serve_forever, daemon=True).start()
    stack.callback(other.shutdown)
    page.goto(f"http://127.0.0.1:{other.server_port}")
    attempts = """async (url) => {
        const body = JSON.stringify({zone: "zone02", armed: false}), headers = {"X-Groundwatch": "1"};
        const tries = [
            fetch(`${url}/api/status`), fetch(`${url}/api/status`, {headers}),
            fetch(`${url}/api/arming`, {method: "POST", body, headers}),
            fetch(`${url}/api/arming`, {method: "POST", body, mode: "no-cors"}),
        ];
        return (await Promise.allSettled(tries)).map((each) => each.value?.ok ?? false);
    }"""
    assert page.evaluate(attempts, up.console) == [False] * 4
    assert page.request.get(f"{up.console}/", headers={"Host": "other.example"}).status == 403
    with Client(up.address) as client:
        assert all(zone.armed for zone in client.status().zones)
