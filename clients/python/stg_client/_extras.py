"""Says what to install when an optional part lacks its libraries."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata


class MissingExtraError(ImportError):
    """A library of one of the distribution's extras is not installed."""


def distribution() -> metadata.Distribution:
    """Returns what this package was installed with: the daemon, or the client alone."""
    try:
        return metadata.distribution("stg-daemon")
    except metadata.PackageNotFoundError:
        return metadata.distribution("stg-client")


@contextmanager
def needing_extra(extra: str, user: str) -> Iterator[None]:
    """Wraps the imports that only the extra makes possible."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{user} needs the `{extra}` extra ({error}). "
            f"Install it with: pip install '{distribution().name}[{extra}]'"
        ) from error
