"""Finds a model by its name, and keeps it loaded."""

import math
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Protocol

from stg_api import FailedPreconditionError, InvalidArgumentError, PermissionDeniedError, v1

_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
_MAX_NAME_BYTES = 2_048
_CAUSE_CHARS = 400


class Model(Protocol):
    """An embedding model or a reranker. Threads may share it."""

    reranks: bool
    dimensions: int
    fingerprint: bytes
    """Two embedding models with the same one give the same vectors."""

    def is_alive(self) -> bool: ...

    def embed(self, texts: Sequence[str], are_questions: bool) -> list[bytes]:
        """Returns vectors of length 1, as little-endian 32-bit floats."""

    def score(self, question: str, texts: Sequence[str]) -> list[float]:
        """Returns the log-odds that each text answers the question."""


def open_model(name: str) -> Model:
    """Loads a model into this process, downloading it if need be."""
    if not (Path(name).is_absolute() or _HUB_NAME.fullmatch(name)):
        # A setting is stored, so it must not depend on the working directory.
        raise InvalidArgumentError(
            f"the model {name!r:.80} is neither a hub name (owner/name) "
            "nor a folder's absolute path"
        )
    try:
        from stg_engine._semantic._runtime import OnnxModel

        return OnnxModel(name)
    except ImportError as error:
        raise FailedPreconditionError(
            f"the model {name!r} needs the semantic extra ({error}): "
            "pip install 'stg-daemon[semantic]'"
        ) from None
    except Exception as error:  # ONNX Runtime's and safetensors' errors have no other base.
        cause = f"{type(error).__name__}: {error}"[:_CAUSE_CHARS]
        raise FailedPreconditionError(f"the model {name!r} cannot be loaded: {cause}") from error


class Models:
    """The models that agents share. Threads may share it too.

    With `allowed`, any other name is refused before anything is opened. `catch_up_s` bounds how
    long a question waits for vectors, for a host that also makes them in the background.
    """

    def __init__(
        self,
        opener: Callable[[str], Model] = open_model,
        allowed: Collection[str] | None = None,
        catch_up_s: float = math.inf,
    ) -> None:
        self.catch_up_s = catch_up_s
        self._open = opener
        self.allowed = allowed
        self._loaded: dict[str, Model] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def check(self, settings: v1.Settings) -> None:
        """Loads the models that an update of settings names, or raises why it cannot."""
        for name, reranks in ((settings.embedding_model, False), (settings.rerank_model, True)):
            if len(name.encode()) > _MAX_NAME_BYTES:
                raise InvalidArgumentError(f"a model's name has at most {_MAX_NAME_BYTES:,} bytes")
            if name:
                self.get(name, reranks=reranks)

    def get(self, name: str, *, reranks: bool) -> Model:
        if self.allowed is not None and name not in self.allowed:
            raise PermissionDeniedError(
                f"the model {name!r:.80} is not listed under `models` in the daemon's config.toml"
            )
        with self._locks[name]:
            if name not in self._loaded or not self._loaded[name].is_alive():
                self._loaded[name] = self._open(name)
            model = self._loaded[name]
        if model.reranks != reranks:
            kinds = ("an embedding model", "a reranker")
            raise InvalidArgumentError(f"{name!r} is {kinds[model.reranks]}, not {kinds[reranks]}")
        return model
