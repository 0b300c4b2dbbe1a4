"""One agent's memory as a synchronous library."""

from stg_api import StgError, StlError
from stg_engine._agent import Agent, Caller, retry_digest
from stg_engine._engine import STGEngine
from stg_engine._handlers import HANDLERS, Detached
from stg_engine._native import ChangeSet, GravityJob, Statement, name_key, parse_stl
from stg_engine._restore import first_records, last_id, read_verified, seal, succeed
from stg_engine._semantic import ASKING, Model, Models, open_model
from stg_engine._sqlite import SqliteStore
from stg_engine._store import HISTORY_S, RETRY_WINDOW_S, Store

__all__ = [
    "ASKING",
    "HANDLERS",
    "HISTORY_S",
    "RETRY_WINDOW_S",
    "Agent",
    "Caller",
    "ChangeSet",
    "Detached",
    "GravityJob",
    "Model",
    "Models",
    "STGEngine",
    "SqliteStore",
    "Statement",
    "StgError",
    "StlError",
    "Store",
    "first_records",
    "last_id",
    "name_key",
    "open_model",
    "parse_stl",
    "read_verified",
    "retry_digest",
    "seal",
    "succeed",
]
