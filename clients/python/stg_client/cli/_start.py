"""Starts the local daemon for a command that finds none."""

import fcntl
import os
import subprocess
import sys
import time
from pathlib import Path

import click

from stg_api import wire
from stg_client import Client
from stg_client.cli._failure import Failure
from stg_client.cli._output import note, working

IDLE_EXIT_S = 8 * 3_600
_START_TIMEOUT_S = 60.0
_POLL_S = 0.025
# Ours also exits if the home is held by a daemon that is just then starting or stopping.
_ATTEMPTS = 3
_LOG_LINES_SHOWN = 10

# The daemon outlives the command and serves others, so it must not inherit that shell's secrets.
# It keeps what finds Python, programs, certificates and cached models, and its own settings.
_KEPT = frozenset(
    {"HOME", "PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"}
    | {"PYTHONHOME", "PYTHONUSERBASE", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR"}
    | {"XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT"}
)
_CLIENT_SETTINGS = frozenset({"STG_ADDRESS", "STG_AGENT", "STG_TOKEN", "STG_CA_FILE"})


def _environment(home: Path) -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in _KEPT or (name.startswith("STG_") and name not in _CLIENT_SETTINGS)
    }
    if paths := os.environ.get("PYTHONPATH"):
        absolute = (str(Path(path).absolute()) for path in paths.split(os.pathsep))
        kept["PYTHONPATH"] = os.pathsep.join(absolute)
    return kept | {"STG_HOME": str(home)}


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _spawn(home: Path, log: Path) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", "-m", __package__, "serve", "--idle-exit", str(IDLE_EXIT_S)]
    with open(log, "wb", opener=_private) as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            env=_environment(home),
            start_new_session=True,
        )


def _point_out_stg_engine() -> None:
    context = click.get_current_context(silent=True)  # The MCP server's threads have none.
    is_importing = context is not None and context.command.name == "import"
    if not is_importing and any(Path.home().glob(".stg/*/memory.stg")):
        note("stg-engine has memories in ~/.stg. `stg import ~/.stg` copies them here.")


def start_daemon(client: Client) -> None:
    """Returns once a daemon serves the client's home. Of many commands, one starts it."""
    home = client.home
    assert home is not None
    if not wire.socket_path(home).parent.exists():
        _point_out_stg_engine()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    log = home / "daemon.log"
    with open(home / "start.lock", "ab", opener=_private) as lock, working("Starting the daemon"):
        fcntl.flock(lock, fcntl.LOCK_EX)
        deadline = time.monotonic() + _START_TIMEOUT_S
        daemon, attempts = None, 0
        while not client.is_serving():
            if daemon is None or daemon.poll() is not None:
                if attempts == _ATTEMPTS:
                    said = log.read_text(errors="replace").splitlines()[-_LOG_LINES_SHOWN:]
                    raise Failure(
                        "\n".join(["The daemon did not start:", *said]),
                        "Put that right and try again. `stg serve` runs it in the foreground.",
                    )
                daemon, attempts = _spawn(home, log), attempts + 1
            elif time.monotonic() > deadline:
                raise Failure(
                    f"The daemon has not answered within {_START_TIMEOUT_S:.0f} s.",
                    f"Its process id is {daemon.pid}, and its log is {log}.",
                )
            time.sleep(_POLL_S)
