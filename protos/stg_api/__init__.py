"""The API of stg-daemon: its messages, its errors, and the `Memory` facade over them."""

from stg_api import items, v1
from stg_api._errors import (
    AgentNotFoundError,
    AlreadyExistsError,
    CursorExpiredError,
    DamagedStoreError,
    DeadlineExceededError,
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    NodeNotFoundError,
    NotFoundError,
    OverloadedError,
    PermissionDeniedError,
    RevisionMismatchError,
    StgError,
    StlError,
    StorageError,
    UnauthenticatedError,
    UnavailableError,
)
from stg_api._memory import Memory
from stg_api._methods import METHODS, Method
from stg_api._porting import FILE_ENDINGS
from stg_api._values import make_filter, plain, qualified

__all__ = [
    "FILE_ENDINGS",
    "METHODS",
    "AgentNotFoundError",
    "AlreadyExistsError",
    "CursorExpiredError",
    "DamagedStoreError",
    "DeadlineExceededError",
    "FailedPreconditionError",
    "InternalError",
    "InvalidArgumentError",
    "Memory",
    "Method",
    "NodeNotFoundError",
    "NotFoundError",
    "OverloadedError",
    "PermissionDeniedError",
    "RevisionMismatchError",
    "StgError",
    "StlError",
    "StorageError",
    "UnauthenticatedError",
    "UnavailableError",
    "items",
    "make_filter",
    "plain",
    "qualified",
    "v1",
]
