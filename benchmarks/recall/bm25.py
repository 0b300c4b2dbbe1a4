"""The baseline: BM25 over Snowball stems."""

import heapq
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

import Stemmer

from benchmarks.recall.data import Record

K1 = 0.9
B = 0.4

# A search engine's short list would cost the baseline several points on conversations.
_STOP_TEXT = """
    a an the this that these those there here and or but nor if so than then as because while
    about after at before between by during for from in into of on over through to under up with
    out i me my mine we us our ours you your yours he him his she her hers it its they them their
    theirs am is are was were be been being do does did doing done have has had having can could
    might must shall should will would what when where which who whom whose why how all any both
    each some such many much other no not also too very just s t d ll m re ve
"""
STOP_WORDS = frozenset(_STOP_TEXT.split())
_STEMMER = Stemmer.Stemmer("english")


@cache
def terms(text: str) -> list[str]:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))
    words = [word for word in re.findall(r"[^\W_]+", plain) if word not in STOP_WORDS]
    return list(_STEMMER.stemWords(words))


class Bm25:
    def __init__(self, records: Iterable[Record]) -> None:
        self._ids: list[str] = []
        self._lengths: list[int] = []
        self._postings: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for index, record in enumerate(records):
            own = terms(record.flat)
            self._ids.append(record.id)
            self._lengths.append(len(own))
            for term, count in Counter(own).items():
                self._postings[term].append((index, count))
        self._mean_length = sum(self._lengths) / len(self._lengths)

    def __call__(self, question: str, k: int) -> list[set[str]]:
        scores: dict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(question)):
            postings = self._postings.get(term, [])
            idf = math.log(1 + (len(self._ids) - len(postings) + 0.5) / (len(postings) + 0.5))
            for index, count in postings:
                norm = K1 * (1 - B + B * self._lengths[index] / self._mean_length)
                scores[index] += idf * count * (K1 + 1) / (count + norm)
        best = heapq.nsmallest(k, scores, key=lambda index: (-scores[index], index))
        return [{self._ids[index]} for index in best]
