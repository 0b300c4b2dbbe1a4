"""What becomes of a bug."""

import logging
import traceback

from stg_api import InternalError

_log = logging.getLogger(__name__)


def report(error: BaseException) -> InternalError:
    """Logs where a bug showed, and returns the caller's error.

    The exception's message stays out of the log, because it may quote a memory.
    """
    frames = "".join(traceback.format_tb(error.__traceback__))
    _log.error("internal error: %s", type(error).__name__, extra={"stack": frames})
    if isinstance(error, InternalError):
        return error
    return InternalError(f"{type(error).__name__} in the daemon; its log says where")
