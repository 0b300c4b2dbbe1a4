"""Commands that answer a question."""

from collections.abc import Sequence
from typing import Any

import click

from stg_api import qualified, v1
from stg_client.cli._input import text_of
from stg_client.cli._options import (
    as_of_option,
    bundle,
    filter_options,
    full_option,
    limit_option,
    option,
)
from stg_client.cli._output import (
    answered_in_json,
    bold,
    count,
    dim,
    joined,
    note,
    say,
    say_json,
    say_lines,
    table,
    to_json,
)
from stg_client.cli._session import memory, wants_json
from stg_client.cli._views import describe, short_name, when

_ARRIVALS_SHOWN = 3
_ARRIVAL_CHARS = 60

# Flag, the mechanism that it turns off, and its help.
_SWITCHES = [
    ("--no-recency-weight", "recency", "Do not favour recent memories (R1)."),
    ("--no-multi-seed", "multi_seed", "Sum the cues before spreading (R2)."),
    ("--no-context-anchor", "context_anchor", "Ignore the focus set by `stg select` (R5)."),
    ("--no-edge-fallback", "edge_fallback", "Do not match words in modifiers (R6)."),
    ("--no-community-filter", "community_filter", "Do not fold weak communities (R7)."),
    ("--no-gravity", "gravity", "Ignore communities and elevation."),
]


def _make_recall_options(no_learn: bool, **fields: Any) -> dict[str, Any]:
    disable = [mechanism for _, mechanism, _ in _SWITCHES if fields.pop(mechanism)]
    return {**fields, "learn": not no_learn, "disable": disable}


recall_options = bundle(
    "options",
    _make_recall_options,
    option("--no-learn", is_flag=True, help="Leave no trace: do not count this as use."),
    option("--min-score", type=float, metavar="X", help="Leave out weaker matches; try 0.2."),
    option("--focus", "thread", metavar="THREAD", help="Also apply this thread's focus."),
    option("--rerank", is_flag=True, help="Add the agent's reranking model as a cue."),
    *(option(flag, mechanism, is_flag=True, help=help) for flag, mechanism, help in _SWITCHES),
    option("--legacy", is_flag=True, help="Turn off R1, R2, R5, R6 and R7."),
)
explain_option = click.option("--explain", is_flag=True, help="Show why each result came back.")


def _reasons(explanation: v1.Explanation) -> list[str]:
    reasons = []
    for cue in explanation.cues:
        steps = [
            step.id
            if step.via == v1.VIA_CUE
            else f"({step.name or short_name(v1.Via, step.via)}) {step.id}"
            for step in cue.path
        ]
        path = f": {' > '.join(steps)}" if len(steps) > 1 else ""
        reasons.append(f'{cue.share:+.3f} {short_name(v1.CueKind, cue.kind)} "{cue.cue}"{path}')
    return reasons + [f"{prior.share:+.3f} {prior.prior}" for prior in explanation.priors]


def _show_ranked(memories: Sequence[v1.MemoryItem], *, full: bool, indent: int = 0) -> None:
    rows: list[Sequence[object]] = []
    for each in memories:
        date = when(each.time).partition(" ")[0]
        rows.append((f"{each.score:.2f}", each.id, dim(date), describe(each, full=full)))
        rows += [("", "", "", dim(f"  {reason}")) for reason in _reasons(each.explanation)]
    table(["score", "id", "date", "memory"], rows, indent=indent)


def _show_limits(found: object, truncated: bool = False) -> None:
    if not found:
        note("Nothing matches. Try other words, or see what is stored with `stg dump`.")
    if truncated:
        note("The work budget ran out, so some weaker matches were not looked at.")


def _show_wave(wave: v1.Wave) -> None:
    if not wave.arrivals:
        return
    title = f"Wave {wave.round}" if wave.round else "Seeds"
    say(bold(title), dim(f"from {', '.join(wave.cues)}") if wave.cues else "")
    for arrival in wave.arrivals[:_ARRIVALS_SHOWN]:
        cut = "..." if len(arrival.text) > _ARRIVAL_CHARS else ""
        via = arrival.name or short_name(v1.Via, arrival.via)
        say(
            f"  {arrival.activation:.2f} ",
            arrival.text[:_ARRIVAL_CHARS] + cut,
            dim(f"via {via}") if arrival.from_id else "",
        )
    if len(wave.arrivals) > _ARRIVALS_SHOWN:
        say(dim("        and more"))


def _show_concepts(result: v1.RecallResponse, indexes: Sequence[int]) -> None:
    rows: list[Sequence[object]] = []
    for index in indexes:
        concept = result.concepts[index]
        name = joined(qualified(concept), dim("(seed)") if concept.seed else "")
        rows.append((f"{index + 1:>2}.", f"{concept.score:.2f}", name))
        rows += [("", "", dim(f"  {reason}")) for reason in _reasons(concept.explanation)]
    table([], rows, indent=2)


def _show_communities(result: v1.RecallResponse, top: int) -> None:
    shown = [each for each in result.communities if not each.folded][:top]
    for community in shown:
        say(bold(f"Community {community.name}".strip()))
        _show_concepts(result, community.concepts)
    placed = {index for community in result.communities for index in community.concepts}
    if others := [index for index in range(len(result.concepts)) if index not in placed]:
        say(bold("Other concepts" if shown else "Concepts"))
        _show_concepts(result, others)
    if folded := [
        f"{each.name} ({count(len(each.concepts), 'concept')})"
        for each in result.communities
        if each not in shown
    ]:
        say(dim(f"Folded: {', '.join(folded)}. --nodes lists every concept."))


@click.command()
@click.argument("question", nargs=-1)
@limit_option(10, "memories")
@click.option(
    "--concepts",
    "concept_limit",
    type=click.IntRange(min=0),
    default=20,
    metavar="N",
    help="The most concepts to show. Default: 20.",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=5,
    metavar="N",
    help="The most communities to show. Default: 5.",
)
@click.option("--nodes", is_flag=True, help="List the concepts by rank, not by community.")
@click.option("--brief", is_flag=True, help="Leave out the waves.")
@click.option("--coarse", "resolution", flag_value="coarse", help="Use fewer, larger communities.")
@click.option("--fine", "resolution", flag_value="fine", help="Use more, smaller communities.")
@explain_option
@full_option
@as_of_option
@recall_options
@filter_options
def propagate(
    question: Sequence[str],
    top: int,
    nodes: bool,
    brief: bool,
    full: bool,
    options: dict[str, Any],
    **request: Any,
) -> None:
    """Watch activation spread from a question.

    Shows each wave, then the concepts reached, grouped by community, then the memories. The
    concepts' numbers are those that `stg select` takes. The JSON is that of `stg recall`, with
    `waves` added.
    """
    text = text_of(question, "a question")
    waves, result = [], v1.RecallResponse()
    for event in memory().propagate_stream(text, **options, **request):
        if event.HasField("result"):
            result = event.result
            continue
        waves.append(event.seeds if event.HasField("seeds") else event.wave)
        if not (brief or wants_json()):
            _show_wave(waves[-1])
    if wants_json():
        say_json({**to_json(result), "waves": waves})
        return
    if result.concepts:
        if not brief:
            say()
        if nodes or "gravity" in options["disable"]:
            say(bold("Concepts"))
            _show_concepts(result, range(len(result.concepts)))
        else:
            _show_communities(result, top)
    if result.memories:
        say()
        _show_ranked(result.memories, full=full)
    _show_limits(result.memories or result.concepts, result.truncated)


@click.command()
@click.argument("question", nargs=-1)
@limit_option(10, "memories")
@explain_option
@full_option
@as_of_option
@recall_options
@filter_options
def recall(question: Sequence[str], full: bool, options: dict[str, Any], **request: Any) -> None:
    """List the memories that answer a question, best first.

    A score of about 1 is a full match.
    """
    text = text_of(question, "a question")
    result = memory().recall(text, **options, **request)
    if not answered_in_json(result):
        _show_ranked(result.memories, full=full)
        _show_limits(result.memories, result.truncated)


@click.command()
@click.argument("text", nargs=-1)
@limit_option(10, "memories")
@full_option
@filter_options
def search(text: Sequence[str], limit: int, full: bool, filter: v1.Filter | None) -> None:
    """Match words without spreading, and leave no trace.

    What is active now ranks higher.
    """
    query = text_of(text, "the words to find")
    memories = memory().search(query, limit, filter=filter)
    if not answered_in_json({"memories": memories}):
        _show_ranked(memories, full=full)
        _show_limits(memories)


@click.command()
@click.argument("question", nargs=-1)
@click.option("--max-chars", type=int, metavar="N", help="The size budget. Default: 4000.")
@click.option("--format", type=click.Choice(["xml", "text"]), default="xml", help="Default: xml.")
@click.option(
    "--min-activation", type=float, metavar="X", help="With no question, what counts as active."
)
@limit_option(50, "memories")
@as_of_option
@recall_options
@filter_options
def context(question: Sequence[str], options: dict[str, Any], **request: Any) -> None:
    """Print memories as text for a prompt.

    Pinned memories come first. With no question it lists what is active now, so only `-` reads
    the question from standard input.
    """
    asked = text_of(question, "a question") if question else None
    text = memory().get_context(asked, **options, **request)
    if not answered_in_json({"text": text}):
        say_lines(text.removesuffix("\n"))
