"""Makes one answer of several agents' answers."""

from collections.abc import Mapping

from stg_api import v1

_DEFAULT_LIMIT = 10  # Of `stg.v1.RecallRequest`.


def own_id(id: str) -> str:
    """Returns an id of a merged answer as its own agent knows it."""
    return id.rpartition("/")[2]


def merged(
    request: v1.RecallRequest, answers: Mapping[str, v1.RecallResponse]
) -> v1.RecallResponse:
    """Ranks by score, and on a tie by the order of the agents, of whom the first is the asker."""
    for agent, answer in answers.items():
        for memory in answer.memories:
            memory.agent = agent
    own, *others = parts = list(answers.values())
    # Another agent's ids would name something else of the asker's, and might be given to `forget`.
    for concept in (concept for part in others for concept in part.concepts):
        concept.id, concept.community = "", 0
    for memory in (memory for part in others for memory in part.memories):
        memory.id = f"{memory.agent}/{memory.id}"
        memory.superseded_by = memory.superseded_by and f"{memory.agent}/{memory.superseded_by}"
        for name in (memory.source, memory.target, memory.concept, *memory.about):
            if name.id:
                name.id = f"{memory.agent}/{name.id}"
    memories = [memory for part in parts for memory in part.memories]
    concepts: dict[tuple[str, str], v1.RankedConcept] = {}
    for concept in sorted((it for part in parts for it in part.concepts), key=lambda it: -it.score):
        concepts.setdefault((concept.namespace, concept.name), concept)
    limit, concept_limit = (
        getattr(request, name) if request.HasField(name) else _DEFAULT_LIMIT
        for name in ("limit", "concept_limit")
    )
    return v1.RecallResponse(
        memories=sorted(memories, key=lambda memory: -memory.score)[:limit],
        concepts=list(concepts.values())[:concept_limit],
        revision=own.revision,
        truncated=any(part.truncated for part in parts),
        seed_count=sum(part.seed_count for part in parts),
        activated_count=sum(part.activated_count for part in parts),
        concept_count=sum(part.concept_count for part in parts),
    )
