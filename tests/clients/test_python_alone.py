"""clients/python is a distribution of its own, which needs no Rust."""

import sys
import tomllib
from pathlib import Path

import pytest

from command_line import run

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "clients" / "python"
UV = Path(sys.executable).with_name("uv")

PROGRAM = """
import asyncio, importlib.util, sys
from stg_client import AsyncClient
assert importlib.util.find_spec("stg_engine") is None
async def main():
    async with AsyncClient() as client:
        await client.agent().remember("Ada likes tea")
asyncio.run(main())
"""


def test_it_asks_for_the_same_versions_as_the_whole():
    alone, whole = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (FOLDER, ROOT)
    )
    assert alone["version"] == whole["version"]
    assert set(alone["dependencies"]) < set(whole["dependencies"])


@pytest.mark.install
def test_it_installs_and_talks_to_a_daemon(common_daemon, remote, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STG_HOME", str(common_daemon.home))
    monkeypatch.setenv("STG_AGENT", remote.name)
    run(UV, "build", "--python", sys.executable, "-o", "dist", FOLDER, timeout=300)
    [wheel] = tmp_path.glob("dist/*-py3-none-any.whl")
    run(UV, "venv", "--python", sys.executable, "venv")
    pinned = ["--constraint", ROOT / "constraints.txt"]
    run(UV, "pip", "install", "--python", "venv", *pinned, wheel, timeout=300)
    run("venv/bin/python", "-c", PROGRAM)
    assert "Ada likes tea" in run("venv/bin/stg", "recall", "tea").stdout
