"""The daemon's settings, from `config.toml` and the environment. docs/settings.md is made here."""

import functools
import ipaddress
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import msgspec.inspect as types

from stg_api import InvalidArgumentError
from stg_daemon import _database_url

FILE_NAME = "config.toml"

Count = Annotated[int, msgspec.Meta(ge=1)]
Seconds = Annotated[float, msgspec.Meta(gt=0)]


def about(text: str) -> msgspec.Meta:
    """Describes a setting for the manual."""
    return msgspec.Meta(description=text)


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of the file. The key `a`, or `b` in the table `a`, is also `STG_A` or `STG_A_B`."""


class Tls(Section, frozen=True, kw_only=True):
    cert_file: Annotated[str, about("The PEM certificate chain. It turns TLS on.")] = ""
    key_file: Annotated[str, about("The certificate's PEM key, with no password.")] = ""
    by_proxy: Annotated[
        bool, about("States that a proxy provides TLS, which allows plain TCP beyond loopback.")
    ] = False


AbsolutePath = Annotated[str, msgspec.Meta(pattern="^[/~]")]


class SkillSettings(Section, frozen=True, kw_only=True):
    enabled: Annotated[bool, about("Whether [skills](skills.md) may run at all.")] = False
    roots: Annotated[tuple[AbsolutePath, ...], about("The folders that scripts must lie in.")] = ()
    interpreters: Annotated[
        dict[str, AbsolutePath], about("Programs that a skill may name as its interpreter.")
    ] = {}
    pass_env: Annotated[
        tuple[Annotated[str, msgspec.Meta(pattern=r"^\w+$")], ...],
        about("The variables that a script gets from a caller on the Unix socket."),
    ] = ()
    default_timeout_s: Annotated[Seconds, about("If neither run nor skill gives one.")] = 60.0
    max_timeout_s: Annotated[Seconds, about("No run lasts longer.")] = 600.0
    output_cap_bytes: Annotated[Count, about("The limit on a run's output.")] = 10 << 20
    max_concurrent_runs: Annotated[Count, about("Over all agents.")] = 16


class Settings(Section, frozen=True, kw_only=True):
    listen: Annotated[
        str, about("A `host:port` to serve gRPC on, beside the Unix socket. Calls need a token.")
    ] = ""
    metrics_listen: Annotated[
        str, about("A `host:port` to serve Prometheus metrics on. Scrapes need a token.")
    ] = ""
    first_token_file: Annotated[
        str, about("A file with a secret of your own, which becomes a token with every right.")
    ] = ""
    database_url: Annotated[
        str,
        about(
            "A `postgresql://` URL. Agents and tokens are then kept there, and shared with "
            "[other daemons](cluster.md). Changing to another database needs a restart."
        ),
    ] = ""
    database_connections: Annotated[
        Count, about("The most that agents' calls use at once. Two more are for polling.")
    ] = 8
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], about("`debug` adds a line for each call.")
    ] = "info"
    log_format: Annotated[
        Literal["logfmt", "json"], about("Of the log, which goes to standard error.")
    ] = "logfmt"
    unload_after_s: Annotated[Seconds, about("Idle time after which an agent is unloaded.")] = 600.0
    memory_budget_mib: Annotated[
        Count,
        about(
            "For all loaded agents. The one used last stays, whatever its size, as do those "
            "whose activations are watched."
        ),
    ] = 2_048
    max_loaded_agents: Annotated[
        Count,
        about(
            "Without a database, it is lowered to a sixth of the limit on open files, which the "
            "daemon raises to 10,240 if it may."
        ),
    ] = 4_096
    mailbox_calls: Annotated[Count, about("Calls that may wait for one agent.")] = 4_096
    max_wait_s: Annotated[
        Seconds, about("A call is refused if its agent has more work waiting than this.")
    ] = 5.0
    max_subscribers: Annotated[Count, about("Open watches, over all agents.")] = 10_000
    max_restore_mib: Annotated[Count, about("The largest backup that a restore takes.")] = 8_192
    stop_grace_s: Annotated[
        Seconds, about("How long a stop waits for backups, restores and analyses.")
    ] = 10.0
    models: Annotated[
        tuple[str, ...],
        about("The hub names and folders of the [models](semantic.md) that agents may use."),
    ] = ("intfloat/e5-small-v2", "cross-encoder/ms-marco-MiniLM-L6-v2")
    tls: Tls = Tls()
    skill: SkillSettings = SkillSettings()


class Key(NamedTuple):
    """A setting."""

    path: tuple[str, ...]
    kind: types.Type
    description: str

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def variable(self) -> str:
        """Empty for a skill setting: a command passes its variables to a daemon that it starts."""
        return "" if self.path[0] == "skill" else "_".join(("STG", *self.path)).upper()

    def value(self, settings: Settings) -> Any:
        return functools.reduce(getattr, self.path, settings)


def _unwrapped(kind: types.Type) -> tuple[types.Type, str]:
    if isinstance(kind, types.Metadata):
        return kind.type, (kind.extra_json_schema or {}).get("description", "")
    return kind, ""


def _keys(kind: types.Type, path: tuple[str, ...]) -> Iterator[Key]:
    kind, description = _unwrapped(kind)
    if isinstance(kind, types.StructType):
        for field in kind.fields:
            yield from _keys(field.type, (*path, field.name))
    else:
        yield Key(path, kind, description)


KEYS = {key.name: key for key in _keys(types.type_info(Settings), ())}


def from_text(kind: types.Type, text: str) -> Any:
    """Reads a value as a command or a variable gives it: `a,b` is a list, `a=1,b=2` a table."""
    kind, _ = _unwrapped(kind)
    parts = [part.strip() for part in text.split(",") if part.strip()]
    match kind:
        case types.CollectionType():
            return [from_text(kind.item_type, part) for part in parts]
        case types.DictType():
            pairs = [part.partition("=") for part in parts]
            if not all(name and value for name, _, value in pairs):
                raise ValueError("Expected NAME=VALUE, with commas between")
            return {name.strip(): from_text(kind.value_type, it.strip()) for name, _, it in pairs}
        case types.BoolType():
            return msgspec.convert(text, bool, strict=False)
        case types.IntType():
            return msgspec.convert(text, int, strict=False)
        case types.FloatType():
            return msgspec.convert(text, float, strict=False)
    return text


def read_text(path: Path) -> str:
    """Returns a config file's text, with its own line ends. A missing file is empty."""
    try:
        return path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except (OSError, ValueError) as error:
        raise InvalidArgumentError(f"{path}: {error}") from None


def load(home: Path, environment: Mapping[str, str]) -> Settings:
    """Reads the settings. A variable outweighs the file."""
    return parse(read_text(home / FILE_NAME), str(home / FILE_NAME), environment)


def parse(text: str, source: str, environment: Mapping[str, str]) -> Settings:
    """Raises `InvalidArgumentError`, which names the key or the variable at fault."""
    try:
        table = tomllib.loads(text)
        settings = msgspec.convert(table, Settings)
        for name, source in variables(environment).items():
            key = KEYS[name]
            section = functools.reduce(lambda at, it: at.setdefault(it, {}), key.path[:-1], table)
            section[key.path[-1]] = from_text(key.kind, environment[source])
            settings = msgspec.convert(table, Settings)
    except (ValueError, msgspec.ValidationError) as error:
        raise InvalidArgumentError(f"{source}: {str(error).replace('`$.', '`')}") from None
    _check_listeners(settings)
    _database_url.check(settings.database_url)
    return settings


def variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that are set, by the names of their settings."""
    return {name: key.variable for name, key in KEYS.items() if environment.get(key.variable)}


def file_path(name: str, home: Path, environment: Mapping[str, str]) -> Path:
    """Returns the file that a setting means: a relative name is a credential, or in the home."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (the method raises for an unknown user)
    folder = environment.get("CREDENTIALS_DIRECTORY")
    return folder / path if folder and (folder / path).exists() else home / path


def split_address(address: str) -> tuple[str, int]:
    """Returns the IP address and port of `host:port`. Raises `ValueError`."""
    if not (parts := re.fullmatch(r"(?:\[(.+)\]|([^:]+)):([0-9]{1,5})", address)):
        raise ValueError("it must be host:port, such as 127.0.0.1:7441 or [::]:7441")
    if int(parts[3]) > 65_535:
        raise ValueError("a port is at most 65535")
    host = parts[1] or parts[2]
    return str(ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)), int(parts[3])


def _check_listeners(settings: Settings) -> None:
    tls = settings.tls
    if bool(tls.cert_file) != bool(tls.key_file):
        raise InvalidArgumentError("tls.cert_file and tls.key_file must be set together")
    for name in ("listen", "metrics_listen"):
        if address := getattr(settings, name):
            try:
                host, _ = split_address(address)
            except ValueError as error:
                raise InvalidArgumentError(f"{name} is {address!r}: {error}") from None
            if not (ipaddress.ip_address(host).is_loopback or tls.cert_file or tls.by_proxy):
                raise InvalidArgumentError(
                    f"{name} is {address!r}, beyond loopback, which needs TLS: set tls.cert_file "
                    "and tls.key_file, or tls.by_proxy if a proxy provides it"
                )
