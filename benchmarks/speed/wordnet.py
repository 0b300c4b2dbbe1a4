"""Facts, sentences and queries made from Princeton University's WordNet 3.0."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

Fact: TypeAlias = tuple[str, str, str]
"""Source, relation and target."""

DEBIAN_FOLDER = Path("/usr/share/wordnet")
CONFIDENCE = 0.9

_SEED = 0
_FILES = {"n": "data.noun", "v": "data.verb", "a": "data.adj", "r": "data.adv"}
_COMMON_WORDS = 50
_RELATIONS = {
    "!": "antonym",
    "@": "hypernym",
    "@i": "instance hypernym",
    "~": "hyponym",
    "~i": "instance hyponym",
    "#m": "member holonym",
    "#s": "substance holonym",
    "#p": "part holonym",
    "%m": "member meronym",
    "%s": "substance meronym",
    "%p": "part meronym",
    "=": "attribute",
    "+": "derivation",
    ";c": "topic",
    "-c": "topic member",
    ";r": "region",
    "-r": "region member",
    ";u": "usage",
    "-u": "usage member",
    "*": "entailment",
    ">": "cause",
    "^": "see also",
    "$": "verb group",
    "&": "similar",
    "<": "participle",
    "\\": "pertainym",
}


def is_in(folder: Path) -> bool:
    return all((folder / name).exists() for name in _FILES.values())


def read(folder: Path) -> tuple[list[Fact], list[str]]:
    """Returns the distinct pointers between synsets and the glosses, in the files' order."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    pointers: dict[Fact, None] = {}
    glosses = []
    for part, file in _FILES.items():
        for line in (folder / file).read_text(encoding="utf-8").splitlines():
            if line.startswith(" "):  # The licence.
                continue
            head, _, gloss = line.partition(" | ")
            fields = head.split()
            synset = part + fields[0]
            names[synset] = _unused_name(fields[4], taken)
            glosses.append(gloss.strip())
            count_at = 4 + 2 * int(fields[3], 16)
            for at in range(count_at + 1, count_at + 1 + 4 * int(fields[count_at]), 4):
                symbol, offset, target_part = fields[at : at + 3]
                pointers[synset, _RELATIONS[symbol], target_part.replace("s", "a") + offset] = None
    return [(names[one], relation, names[other]) for one, relation, other in pointers], glosses


def _unused_name(lemma: str, taken: set[str]) -> str:
    word = "_".join(re.findall("[a-z0-9]+", lemma.partition("(")[0].lower()))
    name, sense = word, 1
    while name in taken:
        sense += 1
        name = f"{word}_{sense}"
    taken.add(name)
    return name


def stl(facts: Iterable[Fact]) -> str:
    """With `relation` in place of `rule`, stg-engine would scan every edge for each new one."""
    return "\n".join(
        f'[{source}] -> [{target}] ::mod(rule="{relation}", confidence={CONFIDENCE})'
        for source, relation, target in facts
    )


def names(facts: Iterable[Fact]) -> list[str]:
    """Returns the distinct names, without a number, of concepts that have facts, shuffled."""
    found = sorted({source for source, _, _ in facts if re.fullmatch("[a-z_]{5,}", source)})
    random.Random(_SEED).shuffle(found)
    return [name.replace("_", " ") for name in found]


def keywords(glosses: Sequence[str]) -> Iterator[str]:
    """Yields distinct queries of three words from one gloss, none short, common or a stop word."""
    from benchmarks.recall.bm25 import STOP_WORDS  # The peers' environments cannot import it.

    counts = Counter(word for gloss in glosses for word in _words(gloss))
    common = {word for word, _ in counts.most_common(_COMMON_WORDS)}
    chooser = random.Random(_SEED)
    seen = set()
    for gloss in chooser.sample(glosses, len(glosses)):
        words = sorted({word for word in _words(gloss) if len(word) > 3} - common - STOP_WORDS)
        if len(words) >= 3 and (chosen := frozenset(chooser.sample(words, 3))) not in seen:
            seen.add(chosen)
            yield " ".join(sorted(chosen))


def phrases(glosses: Sequence[str]) -> Iterator[str]:
    """Yields distinct queries of the first eight words of a gloss, common ones and all."""
    seen = set()
    for gloss in random.Random(_SEED).sample(glosses, len(glosses)):
        words = _words(gloss)[:8]
        if len(words) == 8 and (phrase := " ".join(words)) not in seen:
            seen.add(phrase)
            yield phrase


def _words(text: str) -> list[str]:
    return re.findall("[a-z]+", text.lower())
