"""Carries requests over one gRPC channel: deadlines, safe retries, and our errors."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import grpc
from google.protobuf.message import Message

from stg_api import (
    METHODS,
    FailedPreconditionError,
    InvalidArgumentError,
    Method,
    StgError,
    UnavailableError,
    v1,
    wire,
)
from stg_client._target import Target

Response = TypeVar("Response", bound=Message)
T = TypeVar("T")
Headers: TypeAlias = tuple[tuple[str, str], ...]

RETRY_PAUSE_S = 0.1
_PART_BYTES = 256 << 10  # Of a large write.
_RESTART_WAIT_S = 10.0  # How long a call waits for a daemon that was there to come back.
_CONNECT_WAIT_S = 0.4  # For one never reached: just over the channel's longest backoff.
_HEALTH_CHECK = "/grpc.health.v1.Health/Check"
_HEALTH_SERVING = b"\x08\x01"  # HealthCheckResponse(status=SERVING)
_HEALTH_TIMEOUT_S = 5.0
_MAX_THREADS = 32
_LONGEST_TIMEOUT_S = 365 * 86_400.0  # gRPC takes a deadline that overflows for one that has passed.

_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 250),
    ("grpc.use_local_subchannel_pool", 1),  # Or a new channel inherits another's backoff.
)


class Connection:
    """A channel to one daemon. Threads may share it."""

    def __init__(
        self,
        target: Target,
        place: str,
        token: str | None,
        rights: list[v1.Right] | None,
        timeout: float | None,
    ) -> None:
        """`place` is the address as messages give it."""
        if token and not (token.isascii() and token.isprintable()):
            raise InvalidArgumentError("a token holds only printable ASCII characters")
        if timeout is not None and not timeout > 0:
            raise InvalidArgumentError("timeout must be above 0 seconds, or None")
        self._target = target
        self._place = place
        self._timeout = timeout and min(timeout, _LONGEST_TIMEOUT_S)
        self._headers: Headers = ((wire.TOKEN_HEADER, f"Bearer {token}"),) if token else ()
        if rights is not None:
            self._headers += ((wire.RIGHTS_HEADER, ",".join(map(wire.right_name, rights))),)
        self._channel = self._open()
        self._stubs: dict[type[Message], Any] = {}
        self._reached = False
        self._closed = False

    def _open(self, api: Any = grpc) -> Any:
        """`api` is `grpc`, or `grpc.aio` for the asyncio client."""
        return self._target.open(api, _OPTIONS)

    def close(self) -> None:
        self._closed = True
        self._channel.close()

    def sleep(self, seconds: float) -> None:
        """Every pause goes through here, so that the asyncio client can make it on its loop."""
        time.sleep(seconds)

    def together(self, calls: Sequence[Callable[[], T]]) -> list[T]:
        """Makes several calls at once."""
        from concurrent.futures import ThreadPoolExecutor  # Rarely needed, and slow to import.

        with ThreadPoolExecutor(_MAX_THREADS) as pool:
            return list(pool.map(lambda call: call(), calls))

    def is_serving(self) -> bool:
        # A channel of its own tries at once, where ours may be waiting out a backoff.
        with self._open() as channel:
            check: Any = channel.unary_unary(_HEALTH_CHECK)
            try:
                return bool(check(b"", timeout=_HEALTH_TIMEOUT_S) == _HEALTH_SERVING)
            except grpc.RpcError:
                return False

    def call(
        self, request: Message, response: type[Response], headers: Headers, *, retry: bool = True
    ) -> Response:
        """Makes a unary call, and repeats it across a restart unless it could apply twice."""
        method = METHODS[type(request)]
        payload = _encode(method, request)
        retry = retry and (not method.writes or _takes_request_id(method))
        in_parts = method.request is v1.WriteRequest and len(payload) > 4 * _PART_BYTES
        attempts = _Attempts(self._timeout, self.sleep)
        while True:
            try:
                reply = self._stub(METHODS[v1.WriteInPartsRequest] if in_parts else method)(
                    _parts(payload) if in_parts else payload,
                    timeout=attempts.remaining_s(),
                    metadata=self._headers + headers,
                )
            except grpc.RpcError as failure:
                error = self._error(failure)
                if not (retry and attempts.pause(error, self._reached)):
                    raise error from None
            else:
                self._reached = True
                if in_parts:
                    reply = v1.WriteInPartsResponse.FromString(reply).response
                return response.FromString(reply)

    def stream(
        self, request: Message, response: type[Response], headers: Headers, *, timed: bool
    ) -> Generator[Response, None, None]:
        """Makes a streaming call. A read is repeated only if nothing of it has arrived."""
        method = METHODS[type(request)]
        payload = _encode(method, request)
        retry = not method.writes
        attempts = _Attempts(self._timeout if timed else None, self.sleep)
        while True:
            replies = self._stub(method)(
                payload, timeout=attempts.remaining_s(), metadata=self._headers + headers
            )
            try:
                for reply in replies:
                    self._reached, retry = True, False
                    yield response.FromString(reply)
                return
            except grpc.RpcError as failure:
                error = self._error(failure)
                if not (retry and attempts.pause(error, self._reached)):
                    raise error from None
            finally:
                replies.cancel()

    def exchange(
        self, first: Message, rest: Iterable[Message], response: type[Response], headers: Headers
    ) -> Generator[Response, None, None]:
        """Makes a call that streams both ways, once. `rest` is read in another thread."""
        method = METHODS[type(first)]
        payloads = _Payloads(_encode(method, first), rest)
        replies = self._stub(method)(iter(payloads), metadata=self._headers + headers)
        try:
            yield from map(response.FromString, replies)
        except grpc.RpcError as failure:
            raise payloads.failure or self._error(failure) from None
        finally:
            replies.cancel()

    def upload(
        self, first: Message, rest: Iterable[Message], response: type[Response], headers: Headers
    ) -> Response:
        """Makes a call that streams its requests. It has no deadline, and is never repeated."""
        payloads = _Payloads(first.SerializeToString(), rest)
        stub = self._stub(METHODS[type(first)])
        try:
            return response.FromString(stub(iter(payloads), metadata=self._headers + headers))
        except grpc.RpcError as failure:
            raise payloads.failure or self._error(failure) from None

    def _stub(self, method: Method) -> Any:
        if self._closed:
            raise FailedPreconditionError("the client is closed")
        if method.request not in self._stubs:
            sides = (method.streams_requests, method.streams)
            make = getattr(self._channel, "_".join("stream" if x else "unary" for x in sides))
            self._stubs[method.request] = make(method.path)
        return self._stubs[method.request]

    def _error(self, failure: Any) -> StgError:
        if self._closed:
            return FailedPreconditionError("the client is closed")
        status = wire.status_of(failure)
        if wire.ERROR_TRAILER in status.trailers:
            self._reached = True
        elif status.code == "CANCELLED":
            return UnavailableError(
                f"the daemon at {self._place} dropped the call: it is stopping, or is overloaded"
            )
        elif status.code == "INTERNAL" and "RST_STREAM" in status.details:  # As nginx does.
            return UnavailableError(f"a proxy at {self._place} lost its daemon ({status.details})")
        elif status.code == "UNAVAILABLE":
            if self._target.credentials is not None:
                advice = " by TLS; check the address, and that STG_CA_FILE signs its certificate"
            elif self._target.address.startswith("unix"):
                advice = "; `stg serve` starts one"
            else:
                advice = " without TLS; if it has a certificate, begin the address with https://"
            return UnavailableError(
                f"no daemon answers at {self._place}{advice} ({status.details})"
            )
        elif status.code == "UNIMPLEMENTED":
            return FailedPreconditionError(
                f"the server at {self._place} does not know this call: it is an older daemon, or "
                "none. After an upgrade, `stg stop` ends the old one."
            )
        return wire.from_status(status)


class _Payloads:
    """A call's requests. gRPC reads them in a thread, and would only log an error there.

    An error ends them instead. The daemon refuses a stream that ends before it said it would.
    """

    def __init__(self, first: bytes, rest: Iterable[Message]) -> None:
        self.failure: Exception | None = None
        self._first = first
        self._rest = rest

    def __iter__(self) -> Iterator[bytes]:
        yield self._first
        try:
            yield from (request.SerializeToString() for request in self._rest)
        except Exception as error:  # noqa: BLE001 (raised again in the caller)
            self.failure = error


class _Attempts:
    """The time that the attempts at one call have left."""

    def __init__(self, timeout: float | None, sleep: Callable[[float], None]) -> None:
        self._sleep = sleep
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._failed_at: float | None = None

    def remaining_s(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def pause(self, error: StgError, reached: bool) -> bool:
        """Waits and returns true if another attempt is worth making."""
        now = time.monotonic()
        self._failed_at = self._failed_at or now
        give_up = self._failed_at + (_RESTART_WAIT_S if reached else _CONNECT_WAIT_S)
        if self._deadline is not None:
            give_up = min(give_up, self._deadline - 2 * RETRY_PAUSE_S)
        if not isinstance(error, UnavailableError) or now >= give_up:
            return False
        self._sleep(RETRY_PAUSE_S)
        return True


def _takes_request_id(method: Method) -> bool:
    return "request_id" in method.request.DESCRIPTOR.fields_by_name


def _parts(payload: bytes) -> Iterator[bytes]:
    for start in range(0, len(payload), _PART_BYTES):
        end = start + _PART_BYTES
        part = v1.WriteInPartsRequest(part=payload[start:end], last=end >= len(payload))
        yield part.SerializeToString()


def _encode(method: Method, request: Message) -> bytes:
    payload = request.SerializeToString()
    if _takes_request_id(method) and not getattr(request, "request_id", ""):
        # Encoded messages merge when joined, so the caller's request stays as it was.
        payload += v1.Retryable(request_id=os.urandom(16).hex()).SerializeToString()
    wire.check_request_size(method.request, len(payload))
    return payload
