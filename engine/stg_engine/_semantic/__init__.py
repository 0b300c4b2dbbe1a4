"""Cues from small models. Only `_runtime`, `_bert` and a search need the `semantic` extra."""

from stg_engine._semantic._cues import ASKING, Semantic
from stg_engine._semantic._models import Model, Models, open_model

__all__ = ["ASKING", "Model", "Models", "Semantic", "open_model"]
