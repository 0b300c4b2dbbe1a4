"""Facts and sentences made from the GNU Collaborative International Dictionary of English."""

import gzip
import re
from pathlib import Path

from benchmarks.speed.corpus import Corpus, Fact, as_name

DEBIAN_FILE = Path("/usr/share/dictd/gcide.dict.dz")

_HEADING = re.compile(r"([^\s\\][^\\\n]*) \\[^\\]+\\[^\n]*")
_REFERENCE = re.compile(r"(?:\b(see|same as|cf|also|of)\.? )?\{([^{}]{1,60})\}", re.IGNORECASE)
_NOTE = re.compile(r"\[[^\[\]]*\]|\\[^\\]*\\")  # Origins, credits and pronunciations.
_SENTENCE = re.compile(r"[A-Z][^.?!\[\]]{30,400}[.?!]")
_MIN_WORDS = 6


def read(file: Path) -> Corpus:
    """Returns the distinct cross-references and sentences, in the dictionary's order."""
    facts: dict[Fact, None] = {}
    sentences: dict[str, None] = {}
    headword = ""
    # A few bytes are not UTF-8, and all that is read is ASCII.
    for paragraph in gzip.decompress(file.read_bytes()).decode("latin-1").split("\n\n"):
        if heading := _HEADING.match(paragraph):
            headword = as_name(heading[1])
        if not headword:  # The licence.
            continue
        text = " ".join(paragraph.split())
        for relation, target in _REFERENCE.findall(text):
            if as_name(target) not in ("", headword):
                facts[headword, relation.lower() or "mentions", as_name(target)] = None
        prose = _NOTE.sub(".", text).replace("{", "").replace("}", "")
        for sentence in _SENTENCE.findall(prose):
            if sentence.isascii() and sentence.count(" ") >= _MIN_WORDS - 1:
                sentences[sentence] = None
    return Corpus("GCIDE", list(facts), list(sentences))
