"""Takes a well-formed propagate past FastAPI, which would cost as much as all the rest."""

from collections.abc import Callable
from contextlib import suppress

from pydantic import ValidationError
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stg_api import StgError
from stg_client.http._routes import PROPAGATE_PATH, Propagate
from stg_client.http._shapes import PropagateRequest

_JSON = (b"content-type", b"application/json")


class Shortcut:
    """Any other request reaches the app unread, so the app alone says what is wrong with one."""

    def __init__(
        self, app: ASGIApp, propagate: Propagate, failed: Callable[[StgError], Response]
    ) -> None:
        self._app = app
        self._propagate = propagate
        self._failed = failed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_ours = scope.get("path") == PROPAGATE_PATH and scope.get("method") == "POST"
        if not (is_ours and _JSON in scope["headers"]):
            return await self._app(scope, receive, send)
        read, asked = [await receive()], None
        if not read[0].get("more_body"):
            with suppress(ValidationError):
                asked = PropagateRequest.model_validate_json(read[0].get("body", b""))
        if asked is None:

            async def receive_again() -> Message:
                return read.pop() if read else await receive()

            return await self._app(scope, receive_again, send)
        try:
            response = await self._propagate(asked)
        except StgError as error:
            response = self._failed(error)
        return await response(scope, receive, send)
