"""Runs a model's files with ONNX Runtime. It reads weights and settings, and never code."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import safetensors.numpy
import tokenizers
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError
from numpy.typing import NDArray

from stg_engine._semantic import _bert

MAX_TOKENS = 256
"""What a model reads of one text, or of a question and a text. Its time grows with the square."""

_RECIPE = b"1"  # Changing how a text becomes a vector must change this, so old ones are replaced.
_WEIGHTS = "model.safetensors"
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_NETWORKS = (_WEIGHTS, *_GRAPHS)
# The E5 family was trained with these, and its files do not say so.
_E5 = re.compile(r"\be5-(small|base|large)", re.IGNORECASE)
_E5_PROMPTS = {"query": "query: ", "document": "passage: "}
_INTEGERS = {"tensor(int32)": np.int32, "tensor(int64)": np.int64}
_FATAL_ONLY = 4  # Errors are raised as well as logged.


class _Files:
    """A folder, or a repository of the hub. What was downloaded once needs no network again."""

    def __init__(self, name: str) -> None:
        if Path(name).is_absolute() and not Path(name).is_dir():
            raise FileNotFoundError("there is no such folder")
        self._name = name

    def find(self, file: str) -> Path | None:
        if Path(self._name).is_absolute():
            path = Path(self._name, file)
            return path if path.is_file() else None
        cached = huggingface_hub.try_to_load_from_cache(self._name, file)
        if cached is not None:  # A path, or the mark of a file that is known not to exist.
            return Path(cached) if isinstance(cached, str) else None
        try:
            return Path(huggingface_hub.hf_hub_download(self._name, file))
        except RemoteEntryNotFoundError:
            return None
        except LocalEntryNotFoundError as error:
            # A mirror's way to say that there is no such file, of which the cache keeps no mark.
            cause = error.__cause__
            if isinstance(cause, HfHubHTTPError) and cause.response.status_code in (403, 404):
                return None
            if self._is_downloaded():
                return None
            raise

    def _is_downloaded(self) -> bool:
        cached = (huggingface_hub.try_to_load_from_cache(self._name, it) for it in _NETWORKS)
        return any(isinstance(path, str) for path in cached)

    def need(self, *files: str) -> Path:
        """Returns the first of these that exists."""
        path = next(filter(None, map(self.find, files)), None)
        if path is None:
            raise FileNotFoundError(f"it has no {' or '.join(files)}")
        return path

    def settings(self, file: str) -> Any:
        path = self.find(file)
        return json.loads(path.read_bytes()) if path else {}


class OnnxModel:
    """A `Model` in this process. Each call uses one core, with the GIL released."""

    def __init__(self, name: str) -> None:
        files = _Files(name)
        config = json.loads(files.need("config.json").read_bytes())
        tokenizer = tokenizers.Tokenizer.from_file(files.need("tokenizer.json"))
        max_tokens = min(MAX_TOKENS, config.get("max_position_embeddings", MAX_TOKENS))
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=max_tokens)
        self._tokenizer = tokenizer.compile()
        # The weights are fetched last, so a cache that has them has all that there is.
        pooling = files.settings("1_Pooling/config.json")
        prompts = files.settings("config_sentence_transformers.json").get("prompts") or {}
        path = files.need(*(_NETWORKS if _bert.supports(config) else _GRAPHS))
        is_graph = path.name != _WEIGHTS
        self._session = _session(
            path if is_graph else _bert.graph(config, safetensors.numpy.load_file(path))
        )
        self._inputs = {it.name: _INTEGERS[it.type] for it in self._session.get_inputs()}
        shape = self._run("a").shape
        self.reranks = shape == (1,)
        self.dimensions: int = shape[-1]
        self.fingerprint = b""
        if self.reranks:
            return
        if len(shape) != 2:
            raise ValueError("it gives neither a vector for each token nor a single score")
        self._choose_recipe(pooling, prompts, f"{Path(name).name} {config.get('_name_or_path')}")
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(_RECIPE + json.dumps([self._prompts, self._first_token]).encode())
        self.fingerprint = digest.digest()

    def _choose_recipe(self, pooling: dict[str, Any], prompts: dict[str, str], names: str) -> None:
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
        if pooling and not (self._first_token or pooling.get("pooling_mode_mean_tokens")):
            raise ValueError("it pools by neither the mean nor the first token")
        if not any(prompts.values()) and _E5.search(names):
            prompts = _E5_PROMPTS
        self._prompts = (
            prompts.get("query", ""),
            prompts.get("document", prompts.get("passage", "")),
        )

    def is_alive(self) -> bool:
        return True

    def embed(self, texts: Sequence[str], are_questions: bool) -> list[bytes]:
        prompt = self._prompts[0 if are_questions else 1]
        return [self._vector(prompt + text).astype("<f4").tobytes() for text in texts]

    def score(self, question: str, texts: Sequence[str]) -> list[float]:
        return [float(self._run((question, text))[0]) for text in texts]

    def _vector(self, text: str) -> NDArray[np.float32]:
        tokens = self._run(text)
        vector: NDArray[np.float32] = tokens[0] if self._first_token else tokens.mean(axis=0)
        return vector / np.float32(np.linalg.norm(vector) or 1)

    def _run(self, text: str | tuple[str, str]) -> NDArray[np.float32]:
        # "[SEP]" in a memory is text like any other.
        tokens = self._tokenizer.encode(text, encode_special_tokens=True)
        given = {
            "input_ids": tokens.ids,
            "token_type_ids": tokens.type_ids,
            "attention_mask": tokens.attention_mask,
        }
        inputs = {name: np.array([given[name]], kind) for name, kind in self._inputs.items()}
        result: NDArray[np.float32] = self._session.run(None, inputs)[0][0]
        return result


def _session(graph: Path | bytes) -> Any:
    # Its official builds report to their maker unless this is set before they load.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
