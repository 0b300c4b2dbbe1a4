"""Hosts one subject: reads pickled orders from standard input, and times each where it runs."""

import importlib
import os
import pickle
import sys
import time
from collections.abc import Callable, Iterable, Sized
from typing import Any

_MIN_QUERIES = 5  # Even a peer that is past its time answers this many.


def once(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """Returns the seconds that the work took, and its result."""
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def each(ask: Callable[[Any], Sized], queries: Iterable[Any], cap_s: float) -> list[float]:
    """Returns the seconds that each query took, until the time is up. No answer may be empty."""
    seconds: list[float] = []
    deadline = time.perf_counter() + cap_s
    for query in queries:
        elapsed, answer = once(ask, query)
        if not len(answer):
            raise ValueError(f"the answer to {query!r} is empty")
        seconds.append(elapsed)
        if len(seconds) >= _MIN_QUERIES and time.perf_counter() > deadline:
            break
    return seconds


def every(ask: Callable[[Any], Any], queries: Iterable[Any]) -> list[tuple[float, Any]]:
    return [once(ask, query) for query in queries]


def _serve(name: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a peer prints must not mix with the replies.
    subject = importlib.import_module(f"{__package__}.{name}").Subject()
    timers: dict[str, Callable[..., Any]] = {"once": once, "each": each, "every": every}
    reply = None
    while True:
        pickle.dump(reply, replies)
        replies.flush()
        try:
            timer, method, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        reply = timers[timer](getattr(subject, method), *arguments)


if __name__ == "__main__":
    _serve(sys.argv[1])
