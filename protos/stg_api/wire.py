"""What clients and the daemon agree on besides the messages: headers, places and errors."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from stg_api import _errors as errors
from stg_api import v1

AGENT_HEADER = "stg-agent"
MISSING_OK_HEADER = "stg-missing-ok"
TOKEN_HEADER = "authorization"
RIGHTS_HEADER = "stg-rights"
"""Lists the only rights that the caller wants to hold, such as `write,run-skills`."""
ERROR_TRAILER = "stg-error"
"""Names the error's class, since several share a status code."""
LINE_TRAILER = "stg-line"

DEFAULT_AGENT = "default"
MAX_AGENT_NAME_BYTES = 256
MAX_REQUEST_BYTES = 64 << 20
MAX_PLAIN_REQUEST_BYTES = 16 << 20
"""Of a call that carries neither a write nor a file. Decoding can take forty times as much."""
FILE_PART_BYTES = 1 << 20  # Of a streamed file: well under the 4 MiB that gRPC accepts by default.
KEEPALIVE_S = 300
"""After this much silence, each end of a TCP connection pings. Proxies may refuse less."""
HASHED_STEM = "~"

# SQLite takes paths of about 500 bytes, and most of that is left for the folder.
_MAX_STEM_BYTES = 96
_MAX_SOCKET_PATH_BYTES = 100  # `sun_path` holds 108 on Linux and 104 on macOS.
_MAX_DETAILS_BYTES = 2_000  # Percent-encoded, it must fit in the 8 KiB that gRPC allows trailers.

STATUS_CODES: dict[type[errors.StgError], str] = {
    errors.InvalidArgumentError: "INVALID_ARGUMENT",
    errors.StlError: "INVALID_ARGUMENT",
    errors.NotFoundError: "NOT_FOUND",
    errors.NodeNotFoundError: "NOT_FOUND",
    errors.AgentNotFoundError: "NOT_FOUND",
    errors.AlreadyExistsError: "ALREADY_EXISTS",
    errors.FailedPreconditionError: "FAILED_PRECONDITION",
    errors.RevisionMismatchError: "ABORTED",
    errors.CursorExpiredError: "OUT_OF_RANGE",
    errors.UnauthenticatedError: "UNAUTHENTICATED",
    errors.PermissionDeniedError: "PERMISSION_DENIED",
    errors.OverloadedError: "RESOURCE_EXHAUSTED",
    errors.UnavailableError: "UNAVAILABLE",
    errors.StorageError: "UNAVAILABLE",
    errors.DeadlineExceededError: "DEADLINE_EXCEEDED",
    errors.DamagedStoreError: "DATA_LOSS",
    errors.InternalError: "INTERNAL",
    errors.StgError: "UNKNOWN",
}
"""The name of each error's gRPC status code. A code alone stands for its first class here."""

_BULKY = (v1.WriteRequest, v1.WriteInPartsRequest, v1.ImportRequest, v1.RestoreRequest)
_BY_NAME = {kind.__name__: kind for kind in STATUS_CODES}
_BY_CODE = {code: kind for kind, code in reversed(STATUS_CODES.items())}


class Status(NamedTuple):
    """An error as gRPC carries it."""

    code: str
    details: str
    trailers: Mapping[str, str]


def to_status(error: errors.StgError) -> Status:
    kind = next(kind for kind in type(error).__mro__ if kind in STATUS_CODES)
    trailers = {ERROR_TRAILER: kind.__name__}
    if isinstance(error, errors.StlError):
        trailers[LINE_TRAILER] = str(error.line)
    details = str(error).encode(errors="replace")[:_MAX_DETAILS_BYTES].decode(errors="ignore")
    return Status(STATUS_CODES[kind], details, trailers)


def status_of(failure: Any) -> Status:
    """Reads a `grpc.RpcError`."""
    trailers = dict(failure.trailing_metadata() or ())
    return Status(failure.code().name, failure.details() or "", trailers)


def from_status(status: Status) -> errors.StgError:
    kind = _BY_NAME.get(status.trailers.get(ERROR_TRAILER, "")) or _BY_CODE.get(status.code)
    if kind is errors.StlError:
        return errors.StlError(status.details, int(status.trailers.get(LINE_TRAILER, 0)))
    return kind(status.details) if kind else errors.StgError(f"{status.code}: {status.details}")


def check_request_size(request: type[object], size_bytes: int) -> None:
    limit = MAX_REQUEST_BYTES if request in _BULKY else MAX_PLAIN_REQUEST_BYTES
    if size_bytes > limit:
        raise errors.InvalidArgumentError(
            f"the request has {size_bytes:,} bytes, and the limit is {limit >> 20} MiB: "
            "send it in parts"
        )


def right_name(right: v1.Right) -> str:
    return v1.Right.Name(right).removeprefix("RIGHT_").lower().replace("_", "-")


def parse_right(name: str) -> v1.Right:
    rights: dict[str, Any] = {right_name(it): it for it in v1.Right.values() if it}  # type: ignore[arg-type]
    if name not in rights:
        raise errors.InvalidArgumentError(f"{name!r:.80} is no right: they are {', '.join(rights)}")
    right: v1.Right = rights[name]
    return right


def agent_stem(name: str) -> str:
    """Returns a file name for an agent, with every byte escaped that a file system might fold or
    interpret. If that is too long, it is `HASHED_STEM` and a hash.
    """
    stem = re.sub(rb"[^a-z0-9_-]", lambda byte: b"%%%02x" % byte[0][0], name.encode()).decode()
    if len(stem) <= _MAX_STEM_BYTES:
        return stem
    import hashlib  # Rarely needed, and slow to import.

    return HASHED_STEM + hashlib.sha256(name.encode()).hexdigest()


def encode_agent(name: str) -> str:
    """Returns the value of `AGENT_HEADER` for an agent."""
    return quote(_checked(name), safe="")


def decode_agent(header: str) -> str:
    return _checked(unquote(header, errors="surrogateescape"))


def _checked(name: str) -> str:
    try:
        size = len(name.encode())
    except UnicodeEncodeError:
        raise errors.InvalidArgumentError("an agent's name must be valid UTF-8") from None
    if not 0 < size <= MAX_AGENT_NAME_BYTES:
        raise errors.InvalidArgumentError(
            f"an agent's name must have 1 to {MAX_AGENT_NAME_BYTES} bytes, not {size}"
        )
    return name


def home_path(home: str | os.PathLike[str] | None = None) -> Path:
    """Returns the given home, else `STG_HOME`, else the platform's data directory."""
    chosen = home or os.environ.get("STG_HOME")
    if not chosen:
        import platformdirs  # Only here, so that a command with a home starts sooner.

        chosen = platformdirs.user_data_dir("stg-daemon", appauthor=False)
    return Path(chosen).expanduser().absolute()


def socket_path(home: Path) -> Path:
    """Returns where the daemon of a home listens."""
    return home / "run" / "stg.sock"


@contextmanager
def socket_address(path: Path) -> Iterator[str]:
    """Yields a gRPC address for a Unix socket."""
    with short_path(path) as short:
        yield f"unix:{quote(os.fsencode(short))}"


@contextmanager
def short_path(path: Path) -> Iterator[Path]:
    """Yields a path to a Unix socket. One that is too long is reached through a link."""
    if len(os.fsencode(path)) <= _MAX_SOCKET_PATH_BYTES:
        yield path
        return
    import tempfile  # Rarely needed, and slow to import.

    with tempfile.TemporaryDirectory(prefix="stg-", dir="/tmp") as folder:  # TMPDIR may be long.
        link = Path(folder, "run")
        link.symlink_to(path.parent)
        yield link / path.name
