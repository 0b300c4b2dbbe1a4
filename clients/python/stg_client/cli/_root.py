"""The `stg` group: finds commands, gives them the shared flags, and reports their failures."""

import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from stg_api import StgError
from stg_client.cli import _session
from stg_client.cli._failure import Failure

# Section of the help, then module, then its commands. A module is imported only when one of its
# commands is used. A command is the module's attribute of that name, with `_` for `-`.
COMMANDS: dict[str, dict[str, list[str]]] = {
    "Store": {
        "_store": ["remember", "add-edge", "concept", "state", "connect"],
        "_ingest": ["ingest", "ingest-file"],
        "_porting": ["import", "export"],
    },
    "Recall": {
        "_recall": ["recall", "propagate", "search", "context"],
    },
    "Look around": {
        "_inspect": ["node", "paths", "stats", "psi", "analyze"],
        "_browse": ["query", "grep", "attrs", "dump", "temporal", "history", "conflicts", "pruned"],
        "_watch": ["watch"],
        "_ui": ["ui"],
    },
    "Correct and erase": {
        "_correct": ["merge", "alias", "pin", "unpin", "forget", "purge"],
    },
    "Learn and fade": {
        "_learn": [
            "reinforce",
            "select",
            "learn",
            "stimulate",
            "tick",
            "dream",
            "prune",
            "feedback",
        ],
    },
    "Run skills": {
        "_skills": ["use", "skill"],
    },
    "Connect": {
        "_mcp": ["mcp"],
        "_guide": ["guide", "completion"],
    },
    "Operate": {
        "_operate": ["stop", "agents", "settings", "schedule", "save"],
        "_backup": ["backup", "restore"],
        "_token": ["token"],
    },
}

# Other packages add commands here, as the daemon adds `serve`. They are listed in the last section.
ENTRY_POINT_GROUP = "stg.commands"

_MODULES = {
    name: module
    for modules in COMMANDS.values()
    for module, names in modules.items()
    for name in names
}


def _plugins() -> dict[str, Any]:
    from importlib.metadata import entry_points  # Slow to import, and most commands do without.

    return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}


def _share_options(command: click.Command, *, without: str = "") -> click.Command:
    taken = {without, *(flag for parameter in command.params for flag in parameter.opts)}
    command.params += [each for each in _session.SHARED_OPTIONS if each.opts[0] not in taken]
    if isinstance(command, click.Group):
        for child in command.commands.values():
            _share_options(child, without=without)
    return command


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list({**_MODULES, **_plugins()})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _MODULES:
            module = import_module(f"{__package__}.{_MODULES[cmd_name]}")
            return _share_options(getattr(module, cmd_name.replace("-", "_")))
        plugin = _plugins().get(cmd_name)
        # Such a command is no client, and would ignore an address.
        return _share_options(plugin.load(), without="--address") if plugin else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in _MODULES and name not in _plugins() and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(name, self.list_commands(ctx), n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            ctx.fail(f"No such command {name!r}.{hint}")
        # A command with a shared flag of its own also gets one given before its name.
        ctx.default_map = {name: _session.given()} if name not in _MODULES else None
        return super().resolve_command(ctx, args)

    def sections(self) -> dict[str, list[str]]:
        """Returns the names of all commands, under their headings."""
        sections = {
            title: [name for names in modules.values() for name in names]
            for title, modules in COMMANDS.items()
        }
        sections[list(sections)[-1]][:0] = sorted(_plugins().keys() - _MODULES.keys(), reverse=True)
        return sections

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, names in self.sections().items():
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(width), command.get_short_help_str(formatter.width - width - 6))
                        for name in names
                        if (command := self.get_command(ctx, name))
                    ]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # The reader, such as `head`, has all it wants. Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit()
        except (StgError, OSError) as error:
            raise Failure.of(error) from error


def _print_version(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from stg_client._extras import distribution  # Too slow to import for every command.

        installed = distribution()
        click.echo(f"{installed.name} {installed.version}")
        ctx.exit()


@click.group(
    cls=_Root,
    params=list(_session.SHARED_OPTIONS),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and exit.",
)
@click.pass_context
def stg(ctx: click.Context) -> None:
    """Long-term memory for AI agents.

    \b
      stg remember "Releases go out on Tuesdays."
      stg recall "When do we release?"

    The first command starts the local daemon. `stg COMMAND --help` describes a command.
    """
    if os.environ.get("NO_COLOR"):
        ctx.color = False


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    stg(prog_name="stg")
