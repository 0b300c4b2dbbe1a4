"""Runs each model in a process of its own.

Loading one holds the GIL for about a second, and a bad file can crash the runtime.
"""

import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from stg_api import StgError, UnavailableError
from stg_engine import Model, Models, open_model

CATCH_UP_S = 1.0  # How long a question makes missing vectors, while its agent's other calls wait.

_WORKER = (sys.executable, "-P", "-m", __name__)  # -P: nothing is imported from the directory.


class ModelProcesses(Models):
    """The models that the daemon's settings list, each started when it is first needed."""

    def __init__(self, allowed: Sequence[str]) -> None:
        super().__init__(self._start, allowed, CATCH_UP_S)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def _start(self, name: str) -> Model:
        # Its standard error is dropped, because a traceback may quote a memory. In its own
        # session, Ctrl-C does not end it before the daemon has answered the calls that it took.
        process = self._processes[name] = subprocess.Popen(
            _WORKER,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            return _Remote(name, process)
        except BaseException:
            process.kill()
            process.communicate()
            raise

    def close(self) -> None:
        for process in list(self._processes.values()):
            process.kill()
            process.wait()


class _Remote:
    """A `Model` at the other end of a pipe. Its methods block, with the GIL released."""

    def __init__(self, name: str, process: subprocess.Popen[bytes]) -> None:
        self._name = name
        self._process = process
        self._lock = threading.Lock()
        self.reranks, self.dimensions, self.fingerprint = self._exchange(name)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def embed(self, texts: Sequence[str], are_questions: bool) -> list[bytes]:
        return list(self._exchange(("embed", texts, are_questions)))

    def score(self, question: str, texts: Sequence[str]) -> list[float]:
        return list(self._exchange(("score", question, texts)))

    def _exchange(self, message: object) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        try:
            with self._lock:
                pickle.dump(message, requests)
                requests.flush()
                reply = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._process.kill()
            raise UnavailableError(
                f"the process of the model {self._name!r} ended with status {self._process.wait()}"
            ) from None
        if isinstance(reply, StgError):
            raise reply
        return reply


def _work() -> None:
    """Loads a model and answers until the daemon's end of the pipe closes."""
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # Whatever a library prints must not be taken for a reply.

    def send(reply: object) -> None:
        pickle.dump(reply, replies)
        replies.flush()

    try:
        model = open_model(pickle.load(requests))
    except StgError as error:
        send(error)
        return
    send((model.reranks, model.dimensions, model.fingerprint))
    with suppress(EOFError):
        while True:
            method, *arguments = pickle.load(requests)
            send(getattr(model, method)(*arguments))


if __name__ == "__main__":
    _work()
