"""Turns an error into a message that says what to do next."""

from typing import Self

import click

import stg_api
from stg_client.cli._output import as_text

_NEXT_STEPS: dict[type[Exception], str] = {
    stg_api.StlError: (
        'Nothing was stored. STL reads [Source] -> [Target] ::mod(relation="..."); '
        "`stg remember` takes plain sentences."
    ),
    stg_api.AgentNotFoundError: "`stg agents` lists the agents. The first write creates one.",
    stg_api.NodeNotFoundError: "`stg query TEXT` finds names, and `stg search TEXT` finds ids.",
    stg_api.RevisionMismatchError: "Read it again, then repeat the command.",
    stg_api.CursorExpiredError: "Read the present state with `stg dump`, then watch from now.",
    stg_api.UnauthenticatedError: "Set STG_TOKEN to a token of this daemon.",
    stg_api.PermissionDeniedError: "Set STG_TOKEN to a token that has this right for this agent.",
    stg_api.OverloadedError: "Nothing was changed. Try again in a moment.",
    stg_api.UnavailableError: "Check that the daemon runs, and that STG_ADDRESS is right or unset.",
    stg_api.DeadlineExceededError: "Check with `stg stats` whether it took effect.",
    stg_api.StorageError: "Check the free space and the permissions of STG_HOME, then try again.",
    stg_api.InternalError: "This is a fault in stg-daemon. Please report it with the daemon's log.",
}


class Failure(click.ClickException):
    """Ends the command with status 1, a cause and a next step."""

    def __init__(self, cause: str, next_step: str = "") -> None:
        super().__init__(as_text(f"{cause}\n{next_step}".rstrip(), keep_lines=True))

    @classmethod
    def of(cls, error: Exception) -> Self:
        if isinstance(error, OSError) and error.filename:
            return cls(f"{error.filename}: {error.strerror}", "Check the path and its permissions.")
        steps = (step for kind, step in _NEXT_STEPS.items() if isinstance(error, kind))
        return cls(str(error), next(steps, ""))
