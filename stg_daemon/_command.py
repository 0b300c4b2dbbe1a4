"""`stg serve`. The CLI imports this to list its commands, so the daemon is imported only to run."""

import logging
import os

import click

from stg_api import StgError, wire


@click.command()
@click.option(
    "--idle-exit",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Exit after this long with no call and no open stream.",
)
def serve(idle_exit: float | None) -> None:
    """Run the daemon of STG_HOME in the foreground."""
    from stg_daemon import _bridge, _server, _settings

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    os.umask(0o077)  # Also covers the files that SQLite makes.
    home = wire.home_path()
    try:
        settings = _settings.load(home, os.environ)
        logging.getLogger("stg_daemon").setLevel(settings.log_level.upper())
        _bridge.run(lambda: _server.serve(home, settings, idle_exit))
    except* StgError as errors:
        raise click.ClickException(str(errors.exceptions[0])) from None
