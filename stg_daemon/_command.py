"""`stg serve`, `config` and `doctor`.

The CLI imports this to list its commands, so the daemon is imported only to run one.
"""

import json
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from stg_api import FailedPreconditionError, StgError, v1, wire

if TYPE_CHECKING:
    from stg_daemon._config import Change

_AS_JSON = "stg_daemon.as_json"


def _keep_json(ctx: click.Context, parameter: click.Parameter, as_json: bool) -> None:
    ctx.meta[_AS_JSON] = as_json or ctx.meta.get(_AS_JSON)


_json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_keep_json, expose_value=False, help="Print JSON."
)


def _report(value: object, lines: Iterable[str]) -> None:
    if click.get_current_context().meta[_AS_JSON]:
        lines = [json.dumps(value)]
    for line in lines:
        click.echo("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))


@click.command()
@click.option(
    "--idle-exit",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Exit after this long with no call and no open stream.",
)
def serve(idle_exit: float | None) -> None:
    """Run the daemon of STG_HOME in the foreground."""
    from stg_daemon import _bridge, _server

    os.umask(0o077)  # Also covers the files that SQLite makes.
    try:
        _bridge.run(lambda: _server.serve(wire.home_path(), idle_exit))
    except* StgError as errors:
        raise click.ClickException(str(errors.exceptions[0])) from None


@click.group(invoke_without_command=True)
@_json_option
@click.pass_context
def config(ctx: click.Context) -> None:
    """Show or change the daemon's settings.

    They are in `config.toml` in STG_HOME. A change applies to a running daemon at once.
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_settings)


@config.command("list")
@_json_option
def list_settings() -> None:
    """Show every setting."""
    from stg_daemon import _config, _settings

    values = _config.values(wire.home_path())
    remarks = {name: f"  # from {it}" for name, it in _settings.variables(os.environ).items()}
    _report(values, [f"{k} = {_config.as_toml(v)}{remarks.get(k, '')}" for k, v in values.items()])


@config.command("get")
@click.argument("key")
@_json_option
def get_setting(key: str) -> None:
    """Show one setting, or its default. The status is 1 if it has no value."""
    from stg_daemon import _config

    value = _config.value(wire.home_path(), key)
    _report(value, [value if isinstance(value, str) else _config.as_toml(value)])


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True, metavar="KEY VALUE [KEY VALUE]...")
@_json_option
def set_settings(words: tuple[str, ...]) -> None:
    """Change settings, all or none. Commas part the items of a list.

    \b
      stg config set log_level debug
      stg config set tls.cert_file /etc/stg/cert.pem tls.key_file /etc/stg/key.pem
    """
    from stg_daemon import _config
    from stg_daemon._database_url import without_password

    if len(words) % 2:
        raise click.UsageError(f"{without_password(words[-1])!r} has no value.")
    pairs = list(zip(words[::2], words[1::2], strict=True))
    _report_change("Set", words[::2], _config.set_values(wire.home_path(), pairs))


@config.command("unset")
@click.argument("keys", nargs=-1, required=True, metavar="KEY...")
@_json_option
def unset_settings(keys: tuple[str, ...]) -> None:
    """Take settings out of the file, so that their defaults apply."""
    from stg_daemon import _config

    _report_change("Unset", keys, _config.unset_values(wire.home_path(), keys))


def _report_change(verb: str, keys: tuple[str, ...], change: "Change") -> None:
    from stg_daemon._settings import FILE_NAME

    path = wire.home_path() / FILE_NAME
    outweighed = {
        key: variable
        for key in keys
        for name, variable in change.variables.items()
        if f"{key}.".startswith(f"{name}.")
    }
    _report(
        {"keys": keys, "path": str(path), "reloaded": change.applied, "outweighed": outweighed},
        [f"{verb} {', '.join(keys)} in {path}." + " The daemon has reloaded." * change.applied],
    )
    for key, variable in outweighed.items():
        click.echo(f"The variable {variable} outweighs the file, so {key} is as it was.", err=True)


@config.command("reload")
@_json_option
def reload_settings() -> None:
    """Make the daemon read its file, certificate and first token again."""
    from stg_daemon import _local

    home = wire.home_path()
    if not _local.is_running(home):
        raise FailedPreconditionError(f"no daemon is running on {home}")
    _local.call(home, v1.ReloadRequest(), v1.ReloadResponse)
    _report({"reloaded": True}, ["The daemon has reloaded."])


@click.command()
@_json_option
@click.pass_context
def doctor(ctx: click.Context) -> None:
    """Check versions, settings and files, and say what to do.

    It looks at STG_HOME, starts no daemon and repairs nothing. The status is 1 if it finds an
    error.
    """
    from stg_daemon._doctor import examine

    findings = list(examine(wire.home_path(), os.environ))
    healthy = all(each.level != "error" for each in findings)
    lines = []
    for each in findings:
        lines.append(f"{each.level:8} {each.topic}: {each.detail}")
        if each.advice:
            lines.append(f"{'':8} {each.advice}")
    _report({"healthy": healthy, "findings": [each._asdict() for each in findings]}, lines)
    ctx.exit(0 if healthy else 1)
