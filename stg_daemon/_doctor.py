"""What `stg doctor` checks."""

import os
import platform
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from importlib.metadata import requires, version
from pathlib import Path
from typing import Literal, NamedTuple

import apsw
from packaging.requirements import Requirement

from stg_api import DamagedStoreError, StgError, v1
from stg_daemon import _local, _secrets, _settings
from stg_daemon._database_url import has_password
from stg_daemon._home import Home, file_errors
from stg_daemon._stores import AgentFiles, AgentMovedError, SharedStores
from stg_daemon._token_file import TokenFile
from stg_engine import Agent, read_verified

_DISTRIBUTION = "stg-daemon"
_LOW_SPACE_BYTES = 256 << 20
_SHARED_AGENTS_S = 60  # A database may hold millions.
_PAGE_SIZE = 1_000
_CLIENT_VARIABLES = {"STG_HOME", "STG_ADDRESS", "STG_AGENT", "STG_TOKEN", "STG_CA_FILE"}


class Finding(NamedTuple):
    level: Literal["ok", "warning", "error"]
    topic: str
    detail: str
    advice: str = ""


def examine(path: Path, environment: Mapping[str, str]) -> Iterator[Finding]:
    home = Home(path)
    yield from _versions()
    yield from _variables(environment)
    if not path.exists():
        yield Finding("ok", "home", f"{path} does not exist yet; the first command makes it")
        if url := _database_url(home, environment):
            yield from _database(home, url)
        return
    if not path.is_dir() or not all(map(_is_usable, (path, home.agents, home.socket.parent))):
        advice = "Run this as the user that the daemon runs as, or correct STG_HOME."
        yield Finding("error", "home", f"{path} is no folder that you may use", advice)
        return
    running = _local.is_running(path)
    yield from _files(home)
    yield from _config(home, environment)
    yield from _daemon(home) if running else [Finding("ok", "daemon", "not running")]
    if url := _database_url(home, environment):
        yield from _database(home, url)
    else:
        yield from _tokens(home)
        yield from _agents(home, running)


def _is_usable(folder: Path) -> bool:
    return os.access(folder, os.R_OK | os.W_OK | os.X_OK) or not os.path.lexists(folder)


def _versions() -> Iterator[Finding]:
    found = [f"{_DISTRIBUTION} {version(_DISTRIBUTION)}", f"Python {platform.python_version()}"]
    found += [f"SQLite {apsw.sqlite_lib_version()}", f"grpcio {version('grpcio')}"]
    yield Finding("ok", "versions", ", ".join(found))
    for needed in map(Requirement, requires(_DISTRIBUTION) or ()):
        if needed.marker is None and not needed.specifier.contains(version(needed.name), True):
            detail = f"{needed.name} is {version(needed.name)}, but {needed} is needed"
            yield Finding("error", "versions", detail, f"Run `pip install '{needed}'`.")


def _variables(environment: Mapping[str, str]) -> Iterator[Finding]:
    known = _CLIENT_VARIABLES | {key.variable for key in _settings.KEYS.values()}
    for name in sorted(environment.keys() - known):
        if name.startswith("STG_"):
            advice = "Check its spelling against `stg config list`."
            yield Finding("warning", "settings", f"the variable {name} is no setting", advice)


def _files(home: Home) -> Iterator[Finding]:
    free = shutil.disk_usage(home.path).free
    detail = f"{home.path}, with {free >> 20:,} MiB free"
    if free < _LOW_SPACE_BYTES:
        yield Finding("warning", "home", detail, "Free some space: writes fail on a full disk.")
    else:
        yield Finding("ok", "home", detail)
    # Whoever can write the home or the config file can choose what skills run.
    closed = {home.path: 0o022, home.path / _settings.FILE_NAME: 0o022, home.tokens: 0o077}
    for path, bits in (closed | {home.agents: 0o077, home.socket.parent: 0o077}).items():
        if path.exists() and path.stat().st_mode & bits:
            advice = f"Run `chmod {'go-w' if bits == 0o022 else 'go='}` on it."
            yield Finding("error", "permissions", f"{path} is open to other users", advice)
    if home.agents.exists():
        owner = home.agents.stat().st_uid
        for path in (home.path / _settings.FILE_NAME, home.tokens, *home.agents.glob("*.stg")):
            if path.exists() and path.stat().st_uid != owner and not path.stat().st_mode & 0o044:
                detail = f"{path} belongs to another user than the daemon's"
                yield Finding("error", "permissions", detail, f"Run `chown {owner}` on it.")


def _config(home: Home, environment: Mapping[str, str]) -> Iterator[Finding]:
    try:
        settings = _settings.load(home.path, environment)
    except StgError as error:
        advice = "Correct it in the file, or with `stg config set` or `stg config unset`."
        yield Finding("error", "settings", str(error), advice)
        return
    yield Finding("ok", "settings", "valid")
    for name, read in (
        (settings.tls.cert_file, _secrets.read_certificate),
        (settings.first_token_file, _secrets.read_first_token),
    ):
        try:
            read(settings, home.path, environment)
        except StgError as error:
            # A relative name may be a credential, which only the service itself can see.
            if Path(name).is_absolute() or (home.path / name).exists():
                yield Finding("error", "settings", str(error), "Correct the file or the setting.")
            else:
                yield Finding("warning", "settings", str(error), "Fine if it is a credential.")


def _tokens(home: Home) -> Iterator[Finding]:
    try:
        yield Finding("ok", "tokens", f"{len(TokenFile(home.tokens).valid()):,} valid")
    except StgError as error:
        advice = "Move the file away, restart the daemon and create the tokens again."
        yield Finding("error", "tokens", str(error), advice)


def _daemon(home: Home) -> Iterator[Finding]:
    try:
        status = _local.call(home.path, v1.GetStatusRequest(), v1.GetStatusResponse)
    except StgError as error:
        yield Finding("error", "daemon", f"it does not answer: {error}", "Restart it.")
        return
    detail = f"version {status.version} runs as process {status.process_id}"
    if status.address:
        detail += f", and listens on {status.address} with{'' if status.tls else 'out'} TLS"
    if status.version == version(_DISTRIBUTION):
        yield Finding("ok", "daemon", detail)
    else:
        yield Finding("warning", "daemon", detail, "Restart it, to run the installed version.")


def _agents(home: Home, running: bool) -> Iterator[Finding]:
    files, sound = AgentFiles(home.agents), 0
    for name in sorted(files.names()) if home.agents.exists() else ():
        try:
            if running:  # A reader beside the daemon would hold up its erasures.
                _local.call(home.path, v1.VerifyRequest(), v1.VerifyResponse, name)
            else:
                with file_errors():
                    read_verified(files.path(name))
            sound += 1
        except StgError as error:
            advice = "Check the file's permissions and the disk."
            if isinstance(error, DamagedStoreError):
                advice = "Keep a copy of the file, then use `stg restore` or `stg agents delete`."
            yield Finding("error", "agents", f"{name!r}: {error}", advice)
    yield Finding("ok", "agents", f"{sound:,} sound")


def _database_url(home: Home, environment: Mapping[str, str]) -> str:
    try:
        return _settings.load(home.path, environment).database_url
    except StgError:  # `_config` reports it.
        return ""


def _database(home: Home, url: str) -> Iterator[Finding]:
    config = home.path / _settings.FILE_NAME
    lines = _settings.read_text(config).splitlines()
    if any(map(has_password, lines)) and config.stat().st_mode & 0o004:
        detail = f"{config} holds a password, and any user can read it"
        yield Finding("error", "permissions", detail, "Run `chmod o=` on it.")
    if any(home.agents.glob("*.stg")):
        detail = f"those in {home.agents} are not served while database_url is set"
        yield Finding("warning", "agents", detail, "`stg restore` takes each of those files.")
    try:
        from stg_daemon._postgres import AgentRows, Database, TokenRows

        with closing(Database(url, 1)) as database:
            server, risks = database.describe()
            yield Finding("ok", "database", f"{database.place}, {server}")
            for risk in risks:
                yield Finding("warning", "database", risk, "Change it in postgresql.conf.")
            if not database.format_version():
                yield Finding("ok", "database", "it has no tables yet; the first daemon makes them")
                return
            yield Finding("ok", "tokens", f"{len(TokenRows(database).valid()):,} valid")
            yield from _shared_agents(AgentRows(database))
    except StgError as error:
        advice = "" if isinstance(error, DamagedStoreError) else "Check it and database_url."
        yield Finding("error", "database", str(error), advice)


def _shared_agents(stores: SharedStores) -> Iterator[Finding]:
    """Reads each agent where it is stored, and takes none from its daemon."""
    sound, name, give_up = 0, "", time.monotonic() + _SHARED_AGENTS_S
    while page := stores.page((), [""], name, _PAGE_SIZE):
        for name in page:
            if time.monotonic() > give_up:
                yield Finding("ok", "agents", f"{sound:,} sound; from {name!r} on, none was read")
                return
            try:
                if store := stores.visit(name)[0]:
                    store.verify()
                    Agent(store)
                    sound += 1
            except AgentMovedError:  # It was deleted just now.
                pass
            except DamagedStoreError as error:
                advice = "Use `stg restore` or `stg agents delete`."
                yield Finding("error", "agents", f"{name!r}: {error}", advice)
    yield Finding("ok", "agents", f"{sound:,} sound")
