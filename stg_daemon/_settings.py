"""The daemon's settings, from `config.toml` and the environment."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from stg_api import InvalidArgumentError

Count = Annotated[int, msgspec.Meta(ge=1)]
Seconds = Annotated[float, msgspec.Meta(gt=0)]


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of the file. The key `a`, or `b` in the table `a`, is also `STG_A` or `STG_A_B`."""


AbsolutePath = Annotated[str, msgspec.Meta(pattern="^[/~]")]


class SkillSettings(Section, frozen=True, kw_only=True):
    """docs/skills.md describes each."""

    enabled: bool = False
    roots: tuple[AbsolutePath, ...] = ()
    interpreters: dict[str, AbsolutePath] = {}
    pass_env: tuple[Annotated[str, msgspec.Meta(pattern=r"^\w+$")], ...] = ()
    default_timeout_s: Seconds = 60.0
    max_timeout_s: Seconds = 600.0
    output_cap_bytes: Count = 10 << 20
    max_concurrent_runs: Count = 16


class Settings(Section, frozen=True, kw_only=True):
    """docs/daemon.md describes each."""

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    unload_after_s: Seconds = 600.0
    memory_budget_mib: Count = 2_048
    max_loaded_agents: Count = 4_096
    mailbox_calls: Count = 4_096
    max_subscribers: Count = 10_000
    stop_grace_s: Seconds = 10.0
    models: tuple[str, ...] = ("intfloat/e5-small-v2", "cross-encoder/ms-marco-MiniLM-L6-v2")
    skill: SkillSettings = SkillSettings()


def load(home: Path, environment: Mapping[str, str]) -> Settings:
    """Reads the settings. A variable outweighs the file."""
    path = home / "config.toml"
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        settings = msgspec.convert(tomllib.loads(text), Settings)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise InvalidArgumentError(f"{path}: {error}") from None
    result: Settings = _overridden(settings, "STG", environment)
    return result


def _overridden(section: Section, prefix: str, environment: Mapping[str, str]) -> Any:
    changes = {}
    for field in msgspec.structs.fields(section):
        variable, value = f"{prefix}_{field.name.upper()}", getattr(section, field.name)
        if isinstance(value, Section):
            changes[field.name] = _overridden(value, variable, environment)
        elif environment.get(variable):
            try:
                changes[field.name] = msgspec.convert(
                    environment[variable], field.type, strict=False
                )
            except msgspec.ValidationError as error:
                raise InvalidArgumentError(f"{variable}: {error}") from None
    return msgspec.structs.replace(section, **changes)
