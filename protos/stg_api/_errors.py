"""What can go wrong. A call raises the same class in process and through a client."""


class StgError(Exception):
    """The base of every error of ours."""


class InvalidArgumentError(StgError, ValueError):
    """The request is malformed or past a limit. Nothing was changed."""


class StlError(InvalidArgumentError):
    """STL text does not parse. `line` counts from 1."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


class NotFoundError(StgError, LookupError):
    """Something that the request names does not exist."""


class NodeNotFoundError(NotFoundError):
    """No memory or concept has that id, key or name."""


class AgentNotFoundError(NotFoundError):
    """Nothing has been written to that agent."""


class AlreadyExistsError(StgError):
    """The name is taken."""


class FailedPreconditionError(StgError):
    """The request is well formed, but the present state or settings do not allow it."""


class RevisionMismatchError(StgError):
    """Another writer came first. Read again, then retry."""


class CursorExpiredError(StgError):
    """The history after that cursor is gone. Read the current state, then watch from there."""


class UnauthenticatedError(StgError):
    """The call has no valid token."""


class PermissionDeniedError(StgError):
    """The caller lacks the right."""


class OverloadedError(StgError):
    """A queue is full. The call did nothing, and may be retried later."""


class UnavailableError(StgError):
    """The daemon or its database cannot be reached, or is stopping."""


class DeadlineExceededError(StgError):
    """No reply came in time. A write may or may not have been applied."""


class StorageError(StgError):
    """The store could not be read or written. The call may be retried."""


class DamagedStoreError(StgError):
    """The file is damaged, is not a memory, or comes from a newer version. It is left unchanged."""


class InternalError(StgError):
    """A fault of ours."""
