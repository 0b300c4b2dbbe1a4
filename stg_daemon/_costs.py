"""How long an agent's calls take, learned as they run."""

from dataclasses import dataclass

_FIRST_GUESS_S = 0.000_1
_WEIGHT = 0.25  # Of the latest call.
_MAX_RISE = 4  # One call that met a busy machine says little about the next.


@dataclass(slots=True, eq=False)
class Cost:
    """The usual duration of one agent's calls of one method and about one size."""

    seconds: float = _FIRST_GUESS_S

    def observe(self, seconds: float) -> None:
        self.seconds += (min(seconds, _MAX_RISE * self.seconds) - self.seconds) * _WEIGHT
