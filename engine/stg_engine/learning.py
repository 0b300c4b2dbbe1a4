"""Hebbian learning from activations that the caller supplies. `recall` needs none of this."""

from collections.abc import Iterable, Mapping

from stg_api import InvalidArgumentError, Memory, v1


class HebbianLearner:
    """Strengthens facts between concepts that are active together. Confidence never changes.

    `stg.v1.CoactivateRequest` describes the rates and thresholds.
    """

    def __init__(
        self,
        strengthen_rate: float = 0.05,
        weaken_rate: float = 0.01,
        activation_threshold: float = 0.1,
        weaken_activation_threshold: float = 0.15,
    ) -> None:
        if not (0 < strengthen_rate <= 1 and 0 < weaken_rate <= 1):
            raise InvalidArgumentError("a rate must be above 0 and at most 1")
        self._rates = {
            "strengthen_rate": strengthen_rate,
            "weaken_rate": weaken_rate,
            "activation_threshold": activation_threshold,
            "weaken_activation_threshold": weaken_activation_threshold,
        }
        self.stats = {"strengthened": 0, "weakened": 0, "total_events": 0}

    def learn_from_propagation(
        self, memory: Memory, activations: Mapping[str, float]
    ) -> list[v1.SalienceChange]:
        """Applies one step, given an activation for each concept's name."""
        return self._count(memory.coactivate(activations, **self._rates))

    def learn_from_path(
        self, memory: Memory, path: Iterable[str], strength: float = 1.0
    ) -> list[v1.SalienceChange]:
        """Strengthens the facts along a path of concepts."""
        return self._count(memory.learn_path(path, strength))

    def _count(self, changes: list[v1.SalienceChange]) -> list[v1.SalienceChange]:
        for change in changes:
            gained = change.new_salience >= change.old_salience
            self.stats["strengthened" if gained else "weakened"] += 1
        self.stats["total_events"] += len(changes)
        return changes
