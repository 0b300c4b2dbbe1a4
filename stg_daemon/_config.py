"""Reads and edits `config.toml` for `stg config`. Comments and layout stay as they are."""

import difflib
import fcntl
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import msgspec.inspect as types
import tomlkit

from stg_api import InvalidArgumentError, NotFoundError, StgError, v1
from stg_api._files import sync
from stg_daemon import _local, _settings
from stg_daemon._database_url import has_password, without_password
from stg_daemon._settings import FILE_NAME, KEYS, Key


class Change(NamedTuple):
    applied: bool
    """Whether a running daemon took it."""
    variables: Mapping[str, str]
    """Those that outweigh the file, by the names of their settings."""


def find(name: str) -> tuple[Key, str | None]:
    """Returns the setting that a name means, and the entry if it names one of a table."""
    for key in KEYS.values():
        if name == key.name:
            return key, None
        entry = name.removeprefix(f"{key.name}.")
        if isinstance(key.kind, types.DictType) and entry not in (name, ""):
            return key, entry
    close = difflib.get_close_matches(name, KEYS, n=1)
    hint = f"Did you mean {close[0]}?" if close else "`stg config list` shows them all."
    raise InvalidArgumentError(f"{without_password(name)!r} is not a setting. {hint}")


def values(home: Path) -> dict[str, Any]:
    """Returns each setting as a daemon started from here would have it, but no password."""
    settings = _settings.load(home, os.environ)
    shown = without_password(settings.database_url)
    settings = msgspec.structs.replace(settings, database_url=shown)
    return {name: msgspec.to_builtins(key.value(settings)) for name, key in KEYS.items()}


def value(home: Path, name: str) -> Any:
    key, entry = find(name)
    found = values(home)[key.name]
    found = found if entry is None else found.get(entry)
    if found in (None, ""):
        raise NotFoundError(f"{name} is not set")
    return found


def as_toml(found: Any) -> str:
    if isinstance(found, dict):
        table = tomlkit.inline_table()
        table.update(found)
        return table.as_string()
    return str(tomlkit.item(found).as_string())


def set_values(home: Path, pairs: Iterable[tuple[str, str]]) -> Change:
    def edit(document: MutableMapping[str, Any]) -> None:
        for name, text in pairs:
            key, entry = find(name)
            kind, path = key.kind, key.path
            if entry is not None:
                assert isinstance(kind, types.DictType)
                kind, path = kind.value_type, (*path, entry)
            try:
                text.encode()
                parsed = _settings.from_text(kind, text)
            except (ValueError, msgspec.ValidationError) as error:
                shown = without_password(text)
                raise InvalidArgumentError(f"{name} cannot be {shown!r}: {error}") from None
            table = document
            for part in path[:-1]:
                if part not in table:
                    table[part] = {}
                table = table[part]
                if not isinstance(table, MutableMapping):
                    raise InvalidArgumentError(f"{part} is no table: `stg config unset` removes it")
            table[path[-1]] = parsed

    return _change(home, edit)


def unset_values(home: Path, names: Iterable[str]) -> Change:
    def remove(table: Any, name: str) -> bool:
        if not isinstance(table, MutableMapping):
            return False
        if name in table:
            del table[name]
            return True
        first, _, rest = name.partition(".")
        return remove(table.get(first), rest)

    def edit(document: MutableMapping[str, Any]) -> None:
        for name in names:
            if not remove(document, name):  # Even a misspelt key can be taken out of the file.
                find(name)

    return _change(home, edit)


def _change(home: Path, edit: Callable[[MutableMapping[str, Any]], None]) -> Change:
    """Edits the file and reloads the daemon. If either refuses, the file is as it was."""
    path = (home / FILE_NAME).resolve()
    with _locked(home):
        old = _settings.read_text(path)
        try:
            document = tomlkit.parse(old)
        except tomlkit.exceptions.TOMLKitError as error:
            raise InvalidArgumentError(f"{path}: {error}") from None
        edit(document)
        new = document.as_string()
        _settings.parse(new, f"{FILE_NAME} is unchanged", os.environ)
        _write(path, new)
        try:
            if not _local.is_running(home):
                return Change(False, _settings.variables(os.environ))
            return Change(True, _local.call(home, v1.ReloadRequest(), v1.ReloadResponse).variables)
        except (StgError, OSError) as error:
            _write(path, old)
            raise InvalidArgumentError(
                f"the daemon did not take it, so {FILE_NAME} is unchanged: {error}"
            ) from None


@contextmanager
def _locked(home: Path) -> Iterator[None]:
    home.mkdir(0o700, parents=True, exist_ok=True)
    folder = os.open(home, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _write(path: Path, text: str) -> None:
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    before = (path if path.exists() else path.parent).stat()
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            if os.geteuid() == 0:  # A service's file must stay its own.
                os.fchown(file.fileno(), before.st_uid, before.st_gid)
            would_leak = before.st_mode & 0o004 and any(map(has_password, text.splitlines()))
            if path.exists() and not would_leak:
                os.fchmod(file.fileno(), before.st_mode & 0o777)
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync(path.parent)
