"""The project works once it is installed, away from the checkout. Each test compiles Rust."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from command_line import FROM_NEWTON, NEWTON, run

pytestmark = pytest.mark.install

ROOT = Path(__file__).resolve().parent.parent
BUILD_TIMEOUT_S = 900
UV = Path(sys.executable).with_name("uv")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the checkout's files as they are now, with nothing built in it."""
    copy = tmp_path_factory.mktemp("source")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listing.stdout.split("\0")):
        if os.path.lexists(ROOT / name):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, copy / name, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", "init", cwd=copy)
    run("git", "add", "--all", cwd=copy)
    run("git", *identity, "commit", "--no-gpg-sign", "--message", "Snapshot", cwd=copy)
    return copy


@pytest.fixture(autouse=True)
def _environment(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("STG_", "PYTHON"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("STG_HOME", str(tmp_path / "home"))
    # Both builds share their dependencies, and leave the checkout's own build as it is.
    monkeypatch.setenv("CARGO_TARGET_DIR", str(ROOT / "target" / "install"))
    monkeypatch.setenv("MATURIN_PEP517_ARGS", "--profile quick")
    monkeypatch.chdir(tmp_path)


def install_and_ask(requirement):
    """Installs into a new environment with only the declared dependencies, and uses it."""
    run(UV, "venv", "--python", sys.executable, "venv")
    pinned = ["--constraint", ROOT / "constraints.txt"]
    run(UV, "pip", "install", "--python", "venv", *pinned, requirement, timeout=BUILD_TIMEOUT_S)
    stg = Path("venv/bin/stg").absolute()
    try:
        run(stg, "ingest", NEWTON)
        answer = json.loads(run(stg, "propagate", "Newton", "--json").stdout)
        assert "serve" in run(stg, "--help").stdout
    finally:
        run(stg, "stop")
    return [concept["name"] for concept in answer["concepts"]]


def test_a_built_wheel_holds_only_our_packages_and_works(source, tmp_path):
    # The wheel is built from the source distribution, so this also finds what that one lacks.
    run(UV, "build", "--python", sys.executable, "-o", "dist", source, timeout=BUILD_TIMEOUT_S)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        tops = {name.partition("/")[0] for name in archive.namelist()}
    packages = {top for top in tops if not top.endswith(".dist-info")}
    assert packages == {"stg_api", "stg_client", "stg_daemon", "stg_engine"}
    assert install_and_ask(wheel) == FROM_NEWTON


def test_an_install_from_a_git_url_works(source):
    assert install_and_ask(f"stg-daemon @ git+{source.as_uri()}") == FROM_NEWTON
