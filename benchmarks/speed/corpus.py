"""Facts and sentences at any size, and the queries to ask of them."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import TypeAlias

from benchmarks.recall.bm25 import STOP_WORDS

Fact: TypeAlias = tuple[str, str, str]
"""Source, relation and target."""

CONFIDENCE = 0.9

_SEED = 0
_COMMON_WORDS = 50
_COUNTED_SENTENCES = 120_000  # Enough to tell the common words.
_SPLICE_STRIDE = 7_919  # Far enough that the two halves are about different things.


@dataclass(frozen=True)
class Corpus:
    name: str
    facts: list[Fact]
    sentences: list[str]

    def take_facts(self, size: int) -> list[Fact]:
        """Returns the first facts. Past the last they repeat, between renamed concepts."""
        marks = (f"_x{copy}" if copy else "" for copy in count())
        facts = ((a + mark, link, b + mark) for mark in marks for a, link, b in self.facts)
        return list(islice(facts, size))

    def take_sentences(self, size: int) -> list[str]:
        """Returns the first sentences. Past the last, each begins as one and ends as another."""
        own = self.sentences
        taken = own[:size]
        for at in range(len(own), size):
            start = own[at % len(own)].split()
            end = own[(at + at // len(own) * _SPLICE_STRIDE) % len(own)].split()
            taken.append(" ".join(start[: (len(start) + 1) // 2] + end[len(end) // 2 :]))
        return taken


def as_name(text: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", text.lower()))


def stl(facts: Iterable[Fact]) -> str:
    """With `relation` in place of `rule`, stg-engine would scan every edge for each new one."""
    return "\n".join(
        f'[{source}] -> [{target}] ::mod(rule="{relation}", confidence={CONFIDENCE})'
        for source, relation, target in facts
    )


def askable(concepts: Iterable[str]) -> list[str]:
    """Returns the distinct names that are neither short, numbered nor a stop word, shuffled."""
    found = sorted(each for each in set(concepts) if re.fullmatch("[a-z_]{5,}", each))
    random.Random(_SEED).shuffle(found)
    return [name for name in found if not STOP_WORDS.issuperset(name.split("_"))]


def names(facts: Iterable[Fact]) -> list[str]:
    """Returns queries that each name a concept which has facts."""
    return [name.replace("_", " ") for name in askable(source for source, _, _ in facts)]


def keywords(sentences: Sequence[str], passes: int = 1) -> Iterator[str]:
    """Yields distinct queries of three words from one sentence, none short or common."""
    counts = Counter(word for each in sentences[:_COUNTED_SENTENCES] for word in _words(each))
    common = {word for word, _ in counts.most_common(_COMMON_WORDS)} | STOP_WORDS
    chooser = random.Random(_SEED)
    seen = set()
    for sentence in chooser.sample(sentences, len(sentences)) * passes:
        words = sorted({word for word in _words(sentence) if len(word) > 3} - common)
        if len(words) >= 3 and (chosen := frozenset(chooser.sample(words, 3))) not in seen:
            seen.add(chosen)
            yield " ".join(sorted(chosen))


def phrases(sentences: Sequence[str]) -> Iterator[str]:
    """Yields distinct queries of the first eight words of a sentence, common ones and all."""
    seen = set()
    for sentence in random.Random(_SEED).sample(sentences, len(sentences)):
        words = _words(sentence)[:8]
        has_cue = not STOP_WORDS.issuperset(words)
        if has_cue and len(words) == 8 and (phrase := " ".join(words)) not in seen:
            seen.add(phrase)
            yield phrase


def _words(text: str) -> list[str]:
    return re.findall("[a-z]+", text.lower())
