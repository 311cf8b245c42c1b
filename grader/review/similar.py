"""Clusters of students who share what independent work would not. It never changes a score.

A trait weighs as many bits as it is unlikely, by how few in the class have it. Students whose code
is nearly the same are a family and count as one, so a solution does not become usual by being
copied. Each student is weighed against a few likely partners only, so time grows with the class.
"""

from collections import defaultdict
from collections.abc import Callable
from math import log2

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from grader.review.traits import Kind, Numbers, Traits, kinds_of

MIN_CLASS = 10
MAX_PARTNERS = 8
MAX_HOLDERS_ASKED = 24
FAMILY_SHARE = 0.7
MIN_SHARE = 0.3
MARGIN_BITS = 7
TWIN_SHARE = 0.8
PART_MARGIN = 2.5
IDIOM_STEPS = 20
MIN_PHRASES = 22
MIN_PASSAGE_PHRASES = 40
MIN_OWN_PHRASES = 12
# Computations overlap each other, and so do phrases, so one of them says little by itself.
_WORTH = {
    Kind.COMPUTATION: 0.5,
    Kind.TYPING: 1.0,
    Kind.IDLE: 4.0,
    Kind.PHRASE: 0.25,
    Kind.DOCSTRING: 0.1,
    Kind.OUTPUT: 2.0,
    Kind.SHAPE: 2.0,
}
_WORTH_BY_KIND = np.array([_WORTH[kind] for kind in Kind])
Weights = NDArray[np.float64]


class Evidence(Struct):
    """What two students have in common, without what was supplied or what most have."""

    strength: float
    """From 1 up, the two are listed."""
    share: float
    """Of their uncommon code, by weight."""
    phrases: int
    typed_lines: int
    idle_lines: int
    wrong_outputs: int


class Cluster(Struct):
    """Students, by their keys, each of whom is notably like another of them."""

    keys: list[str]
    """The two who are most alike come first."""
    evidence: Evidence
    """Of those two."""


class Comparison:
    """A class's traits, with how rare each is. `works` are by student, and `supplied` has the
    traits of the starter, the reference and all else that anyone could have had."""

    def __init__(
        self, works: dict[str, Traits], supplied: Traits, pause: Callable[[], None] = lambda: None
    ) -> None:
        self._keys, self._pause = list(works), pause
        self._number_of = {key: number for number, key in enumerate(works)}
        everything = np.concatenate([work.hashes for work in works.values()] or [supplied.hashes])
        traits, counts = np.unique(everything, return_counts=True)
        is_kept = (counts <= max(len(works) / 2, 2)) & ~np.isin(traits, supplied.hashes)
        self._traits, self._counts = traits[is_kept], counts[is_kept]
        self._usual = np.union1d(traits[~is_kept], supplied.hashes)
        self._kinds = kinds_of(self._traits)
        self._own: list[Numbers] = []
        """Each student's traits, as places in `_traits`."""
        self._functions: list[Numbers] = []
        places = np.cumsum(is_kept) - 1
        for work in works.values():
            among_all = np.searchsorted(traits, work.hashes)
            self._own.append(places[among_all[is_kept[among_all]]])
            self._functions.append(work.functions[is_kept[among_all]])
        self._index_holders()
        self._partners = [self._likely_partners(student) for student in range(len(works))]
        self._count_families()
        self.clusters = self._find_clusters() if len(works) >= MIN_CLASS else []
        """The strongest first."""

    def _index_holders(self) -> None:
        held = np.concatenate([*self._own, np.zeros(0, np.int64)])
        students = np.repeat(np.arange(len(self._own)), [len(own) for own in self._own])
        self._holders = students[np.argsort(held, kind="stable")]
        self._starts = np.cumsum(self._counts) - self._counts
        self._rarity = np.log2(len(self._own) / self._counts)
        self._code_rarity = self._rarity * (self._kinds == Kind.COMPUTATION)
        # Traits that the very same students have get the same sum of their random numbers.
        lots = np.random.default_rng(0).integers(2**40, size=len(self._own))
        self._circles = np.zeros(len(self._traits), np.int64)
        np.add.at(self._circles, held, lots[students])

    def _likely_partners(self, student: int) -> list[int]:
        """Those who share most with this student, in code or in text."""
        self._pause()
        own = self._own[student]
        own = own[self._counts[own] > 1]
        asked = np.minimum(self._counts[own], MAX_HOLDERS_ASKED)
        traits = np.repeat(own, asked)
        offsets = np.arange(len(traits)) - np.repeat(np.cumsum(asked) - asked, asked)
        holders = self._holders[self._starts[traits] + offsets]
        traits, holders = traits[holders != student], holders[holders != student]
        others, places = np.unique(holders, return_inverse=True)
        is_text = self._kinds[traits] == Kind.PHRASE
        partners = set()
        for counted, most in ((~is_text, MAX_PARTNERS), (is_text, MAX_PARTNERS // 4)):
            votes = np.bincount(places, self._rarity[traits] ** 2 * counted, len(others))
            best = np.argsort(-votes, kind="stable")[:most]
            partners.update(others[best[votes[best] > 0]].tolist())
        return sorted(partners)

    def _count_families(self) -> None:
        """A student joins the family of the first founder whose code is nearly theirs."""
        self._family = list(range(len(self._own)))
        members: dict[int, list[Numbers]] = {}
        for student, partners in enumerate(self._partners):
            self._pause()
            for founder in sorted({self._family[other] for other in partners if other < student}):
                both = self._both(student, founder)
                if self._share(student, founder, both, self._code_rarity) >= FAMILY_SHARE:
                    self._family[student] = founder
                    break
            members.setdefault(self._family[student], []).append(self._own[student])
        self._families = len(members)
        self._families_with = np.zeros(len(self._traits), np.int64)
        for traits in members.values():
            self._families_with[np.concatenate(traits)] += 1
        rarity = np.log2(self._families / np.maximum(self._families_with, 1))
        self._code_weights = rarity * (self._kinds == Kind.COMPUTATION)
        self._text_weights = self._rarity * (self._kinds == Kind.PHRASE)

    def _both(self, first: int, second: int) -> Numbers:
        return np.intersect1d(self._own[first], self._own[second], assume_unique=True)

    def _share(self, first: int, second: int, both: Numbers, weights: Weights) -> float:
        sizes = weights[self._own[first]].sum() * weights[self._own[second]].sum()
        return float(weights[both].sum() / np.sqrt(sizes)) if sizes else 0.0

    def evidence(self, first: str, second: str) -> Evidence | None:
        """What any two students share, if both were compared."""
        if first not in self._number_of or second not in self._number_of:
            return None
        pair = self._number_of[first], self._number_of[second]
        return self._weigh(*pair, self._both(*pair))

    def uncommon(self, traits: Numbers) -> Numbers:
        """Those of these traits that were not supplied, and that few in the class have."""
        widespread = self._traits[self._families_with > self._few]
        return traits[~(np.isin(traits, self._usual) | np.isin(traits, widespread))]

    @property
    def _few(self) -> int:
        return max(self._families // 5, 2)

    def _surprise(self, first: int, both: Numbers, outsiders: Numbers) -> float:
        """How unlikely it is, in bits, that two students have all this in common by chance."""
        kinds, is_private = self._kinds[both], outsiders == 0
        bits = np.log2(len(self._own) / (outsiders + 1)) * _WORTH_BY_KIND[kinds]
        # What others have too, and always together, is one idiom however long it is.
        _, circle, lengths = np.unique(self._circles[both], return_inverse=True, return_counts=True)
        bits[~is_private] /= lengths[circle][~is_private]
        total = float(bits.sum())
        if (is_private & (kinds == Kind.IDLE)).any():
            return total
        # One short function may be an idiom that nobody else happened to use. Whatever else the
        # two alone have speaks against that.
        private = np.bincount(self._functions_of(first, both), bits * is_private, 1)
        idiom = min(private.max(), IDIOM_STEPS * log2(len(self._own)))
        elsewhere = private.sum() - private.max()
        return total - max(0.0, float(idiom - 2 * elsewhere))

    def _functions_of(self, student: int, traits: Numbers) -> Numbers:
        return np.asarray(self._functions[student][np.searchsorted(self._own[student], traits)])

    def _in_twin_functions(self, first: int, second: int, both: Numbers) -> NDArray[np.bool_]:
        """Which of these traits lie in a function whose uncommon code is nearly all shared."""
        is_twin = np.ones(len(both), bool)
        for student in (first, second):
            whole = np.bincount(self._functions[student], self._code_weights[self._own[student]], 1)
            functions = self._functions_of(student, both)
            shared = np.bincount(functions, self._code_weights[both], len(whole))
            is_twin &= (shared > TWIN_SHARE * whole)[functions]
        return is_twin

    def _text_strength(self, first: int, second: int, phrases: Numbers, leniency: int) -> float:
        """`phrases` are the rare ones that both have."""
        if len(phrases) * leniency < MIN_PHRASES:
            return 0.0
        # What three or more have may be the remarks of a template, unless it is one long passage.
        functions, is_theirs = self._functions_of(first, phrases), self._counts[phrases] == 2
        lengths = np.bincount(functions)[functions]
        phrases = phrases[is_theirs | (lengths * leniency >= MIN_PASSAGE_PHRASES)]
        if len(phrases) * leniency < MIN_PHRASES:
            return 0.0
        share = self._share(first, second, phrases, self._text_weights)
        needed = MIN_OWN_PHRASES * log2(max(len(self._own), MIN_CLASS) / 2) / leniency
        return float(self._text_weights[phrases].sum()) * share / needed

    def _weigh(self, first: int, second: int, both: Numbers) -> Evidence:
        size, kinds = len(self._own), self._kinds[both]
        outsiders = self._families_with[both] - len({self._family[first], self._family[second]})
        is_rare = (outsiders < self._few) | (self._counts[both] <= size // 5)
        rare = np.bincount(kinds[is_rare], minlength=len(Kind)).tolist()
        phrases = both[is_rare & (kinds == Kind.PHRASE)]
        strength = self._text_strength(first, second, phrases, 2 if rare[Kind.OUTPUT] else 1)
        share = self._share(first, second, both, self._code_weights)
        # The more pairs a class has, the more of them are alike by chance.
        needed = 2 * log2(size) + MARGIN_BITS
        if share >= MIN_SHARE:
            strength = max(strength, self._surprise(first, both, outsiders) * share**3 / needed)
        # Functions that were copied whole are not made less so by other work around them.
        is_copied = self._in_twin_functions(first, second, both)
        if is_copied.any():
            bits = self._surprise(first, both[is_copied], outsiders[is_copied])
            strength = max(strength, bits / (needed * PART_MARGIN))
        return Evidence(
            strength=strength,
            share=share,
            phrases=rare[Kind.PHRASE] + rare[Kind.DOCSTRING],
            typed_lines=rare[Kind.TYPING],
            idle_lines=rare[Kind.IDLE],
            wrong_outputs=rare[Kind.OUTPUT],
        )

    def _notable_pairs(self) -> list[tuple[Evidence, int, int]]:
        pairs = []
        for first, partners in enumerate(self._partners):
            self._pause()
            for second in partners:
                if second < first and first in self._partners[second]:
                    continue  # weighed already
                evidence = self._weigh(first, second, self._both(first, second))
                if evidence.strength >= 1:
                    pairs.append((evidence, min(first, second), max(first, second)))
        return sorted(pairs, key=lambda pair: -pair[0].strength)

    def _find_clusters(self) -> list[Cluster]:
        pairs = self._notable_pairs()
        neighbours = defaultdict(list)
        for _, first, second in pairs:
            neighbours[first].append(second)
            neighbours[second].append(first)
        clusters = []
        placed: set[int] = set()
        for evidence, first, second in pairs:
            if first in placed:
                continue
            members = [first, second]
            placed.update(members)
            for member in members:  # which grows meanwhile
                newcomers = [other for other in neighbours[member] if other not in placed]
                members += newcomers
                placed.update(newcomers)
            clusters.append(Cluster([self._keys[member] for member in members], evidence))
        return clusters
