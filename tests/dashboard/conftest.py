import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

DEMO = Path(__file__).resolve().parents[2] / "examples/demo"
TIMEOUT_S = 60


@pytest.fixture
def memory(remote):
    remote.ingest_stl((DEMO / "facts.stl").read_text())
    for line in (DEMO / "notes.txt").read_text().splitlines():
        remote.remember(line)
    return remote


@pytest.fixture
def link(common_daemon, memory):
    """The link that `stg ui` prints. At the end, Ctrl-C must stop it with no complaint."""
    command = [Path(sys.executable).with_name("stg"), "ui", "--json", "--agent", memory.name]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=common_daemon.env, **pipes) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
            process.send_signal(signal.SIGINT)
            _, log = process.communicate(timeout=TIMEOUT_S)
            assert (process.returncode, log.splitlines()[1:]) == (0, [])
        finally:
            process.kill()


@pytest.fixture(scope="module")  # While it lives, no other event loop can run in this thread.
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    expect.set_options(timeout=TIMEOUT_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def context(browser):
    with browser.new_context() as made:
        made.set_default_timeout(TIMEOUT_S * 1000)
        yield made


@pytest.fixture
def page(context, link):
    """The open dashboard. It may raise no error, break no policy and load nothing from outside."""
    opened, faults, urls = context.new_page(), [], []
    opened.on("pageerror", lambda error: faults.append(error.stack))
    opened.on("console", lambda line: line.type == "error" and faults.append(line.text))
    opened.on("request", lambda request: urls.append(request.url))
    opened.goto(link)
    expect(opened.locator("#live")).to_have_text("Live")
    expect(opened.locator(".tiles")).to_be_visible()
    yield opened
    assert faults == []
    assert [url for url in urls if not url.startswith(link.partition("#")[0])] == []
