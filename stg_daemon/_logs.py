"""The log: one line of fields for each event. `extra=` adds fields, and never a memory's text."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from stg_daemon._settings import Settings

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_BARE = re.compile(r"[\w.:/+@-]+", re.ASCII)


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "message": record.getMessage(),
            **{key: value for key, value in vars(record).items() if key not in _STANDARD},
        }
        if record.exc_info and record.exc_info[0]:  # Its message may quote a memory.
            fields["error"] = record.exc_info[0].__name__
            fields["stack"] = "".join(traceback.format_tb(record.exc_info[2]))
        if self._as_json:
            return json.dumps(fields, default=str)
        return " ".join(f"{key}={_quoted(str(value))}" for key, value in fields.items())


def _quoted(text: str) -> str:
    return text if _BARE.fullmatch(text) else json.dumps(text, ensure_ascii=not text.isprintable())


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings.log_format == "json"))
    # gRPC logs the whole of a header that is not UTF-8, which may be a token.
    handler.addFilter(lambda record: not str(record.msg).startswith("Invalid encoding on"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("stg_daemon").setLevel(settings.log_level.upper())
