"""Facts and sentences made from Princeton University's WordNet 3.0."""

from pathlib import Path

from benchmarks.speed.corpus import Corpus, Fact, as_name

DEBIAN_FOLDER = Path("/usr/share/wordnet")

_FILES = {"n": "data.noun", "v": "data.verb", "a": "data.adj", "r": "data.adv"}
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


def read(folder: Path) -> Corpus:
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
    facts = [(names[one], relation, names[other]) for one, relation, other in pointers]
    return Corpus("WordNet", facts, glosses)


def _unused_name(lemma: str, taken: set[str]) -> str:
    word = as_name(lemma.partition("(")[0])
    name, sense = word, 1
    while name in taken:
        sense += 1
        name = f"{word}_{sense}"
    taken.add(name)
    return name
