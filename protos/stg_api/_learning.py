"""The facade's calls for feedback, time and an agent's settings."""

from collections.abc import Iterable, Mapping
from typing import Any

from stg_api import v1
from stg_api._transport import Transport
from stg_api._values import FilterLike, Strings, as_filter, build, choice, strings


class Learning(Transport):
    def reinforce(
        self, question: str, useful: Strings | None = None, useless: Strings | None = None
    ) -> None:
        """Ties a question to the memories that answered it. `useless` takes that back."""
        request = build(
            v1.ReinforceRequest, question=question, useful=strings(useful), useless=strings(useless)
        )
        self.call(request, v1.ReinforceResponse)

    def select(
        self,
        nodes: str | Iterable[str | int] = (),
        *,
        thread: str | None = None,
        question: str | None = None,
    ) -> list[str]:
        """Puts nodes in focus for 30 minutes, and returns their ids. No nodes clears the focus.

        A node is an id, a concept's name, or a position (from 1) among the last recall's concepts.
        """
        chosen = [nodes] if isinstance(nodes, str) else list(nodes)
        request = build(
            v1.SelectRequest,
            nodes=[node for node in chosen if not isinstance(node, int)],
            positions=[node for node in chosen if isinstance(node, int)],
            thread=thread,
            question=question,
        )
        return list(self.call(request, v1.SelectResponse).ids)

    def learn_path(self, concepts: Strings, strength: float = 1.0) -> list[v1.SalienceChange]:
        """Raises the salience of the facts along a path."""
        request = build(v1.LearnPathRequest, concepts=strings(concepts), strength=strength)
        return list(self.call(request, v1.LearnPathResponse).changes)

    def coactivate(
        self, activations: Mapping[str, float], **rates: float
    ) -> list[v1.SalienceChange]:
        """Applies one Hebbian step. `rates` are the other fields of `stg.v1.CoactivateRequest`."""
        request = build(v1.CoactivateRequest, activations=activations, **rates)
        return list(self.call(request, v1.CoactivateResponse).changes)

    def stimulate(self, node: str, force: float = 0.5) -> v1.StimulateResponse:
        """Boosts a node, by id or name, and ripples to its neighbours. Below 0 it inhibits."""
        return self.call(build(v1.StimulateRequest, node=node, force=force), v1.StimulateResponse)

    def tick(self, n: int = 1) -> int:
        """Adds `n` ticks to the agent's clock, and returns its reading."""
        return self.call(build(v1.TickRequest, count=n), v1.TickResponse).tick

    def wake_up(self) -> int:
        """Returns the clock's reading in ticks. Time spent stopped is always counted already."""
        return self.tick(0)

    def dream(self, *, dry_run: bool = False) -> v1.DreamResponse:
        """Consolidates what was used since the last dream, washes activation out, and prunes."""
        return self.call(build(v1.DreamRequest, dry_run=dry_run), v1.DreamResponse)

    def prune(self, unused_days: float | None = None, *, dry_run: bool = False) -> v1.PruneResponse:
        """Makes weak, long unused memories dormant. They are still found, and use revives them."""
        request = build(v1.PruneRequest, unused_days=unused_days, dry_run=dry_run)
        return self.call(request, v1.PruneResponse)

    def purge(self, filter: FilterLike | None = None, *, dry_run: bool = False) -> v1.PurgeResponse:
        """Erases dormant memories, for good."""
        request = build(v1.PurgeRequest, filter=as_filter(filter), dry_run=dry_run)
        return self.call(request, v1.PurgeResponse)

    def get_settings(self) -> v1.Settings:
        """Returns the agent's settings."""
        return self.call(v1.GetSettingsRequest(), v1.GetSettingsResponse).settings

    def configure(self, *, single_valued: Strings | None = None, **settings: Any) -> None:
        """Changes the given fields of `stg.v1.Settings`, such as `manual_ticks=True`."""
        if single_valued is not None:
            settings["single_valued"] = build(v1.Names, names=strings(single_valued))
        request = v1.ConfigureRequest(settings=build(v1.Settings, **settings))
        self.call(request, v1.ConfigureResponse)

    def run_job(self, job: str) -> None:
        """Runs one of the scheduler's jobs now: "decay", "reweight", "gravity" or "dream"."""
        self.call(build(v1.RunJobRequest, job=choice(v1.Job, job)), v1.RunJobResponse)

    def get_schedule(self) -> list[v1.JobStatus]:
        """Returns when each job last ran and is next due."""
        return list(self.call(v1.GetScheduleRequest(), v1.GetScheduleResponse).jobs)
