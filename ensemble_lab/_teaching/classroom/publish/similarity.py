"""Close copies of published code and of classmates' work, for a person to judge.

Two functions match when most of the shorter one's fingerprints are in the other. A submission is
flagged only when its matching functions add up to more code than people write alike by chance.

Each student is compared with a bounded number of classmates, so that time and memory grow in
proportion to the class. Up to a class of SAMPLE, that is all of them.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ensemble_lab._teaching.classroom.publish.fingerprints import Piece

#: The share of the shorter function that must be in the other.
CLOSE = 0.8
#: Fingerprints, which are about as many as tokens: fewer than this in common is no match.
SHORT = 20
#: Fingerprints in all of a submission's matches together, from which it is flagged.
ENOUGH = 90
#: The share of a student's code that counts as all of it.
WHOLE = 0.9
#: A function that more classmates than this write alike (a number, or a share) is the usual way.
FEW, FEW_SHARE = 5, 0.05
#: Everyone is compared with this many students, who also show what the usual way is.
SAMPLE = 300
#: And with this many more: those who share the most of their rare fingerprints.
NEAREST = 20
#: A fingerprint is rare if at most this many functions hold it.
RARE = 200


class Match(NamedTuple):
    """A student's function and the one that it resembles."""

    own: Piece
    other: Piece
    shared: int

    @property
    def share(self) -> float:
        return self.shared / min(len(self.own.prints), len(self.other.prints))


class Copy(NamedTuple):
    """Students whose code is close to a published source or, where that is "", to each other's.

    Between classmates, the matches are those of the first two, who are the closest pair.
    """

    students: list[str]
    source: str
    matches: list[Match]


class _Index:
    """The pieces of several authors, arranged to find those that hold a fingerprint."""

    def __init__(self, work: list[list[Piece]]) -> None:
        self.pieces = [piece for own in work for piece in own]
        self.n_authors = len(work)
        self.author = np.repeat(np.arange(len(work)), [len(own) for own in work])
        self.sizes = np.array([len(piece.prints) for piece in self.pieces], dtype=np.int32)
        prints = _all_prints(self.pieces)
        order = np.argsort(prints)
        self.prints = prints[order]
        self.holder = np.repeat(np.arange(len(self.pieces), dtype=np.int32), self.sizes)[order]

    def holders(self, prints: np.ndarray, most: float = np.inf) -> np.ndarray:
        """Each piece once for each of `prints` that it holds. Those held over `most` times go."""
        starts = np.searchsorted(self.prints, prints, side="left")
        counts = np.searchsorted(self.prints, prints, side="right") - starts
        counts[counts > most] = 0
        # The ranges from each start to start + count, one after another.
        shift = np.repeat(starts - (np.cumsum(counts) - counts), counts)
        return self.holder[shift + np.arange(len(shift))]

    def shared(self, own: list[Piece]) -> np.ndarray:
        """The fingerprints in common, of shape (own, pieces); 0 where they are no match."""
        table = np.zeros((len(own), len(self.pieces)), dtype=np.int32)
        for row, piece in zip(table, own, strict=True):
            row[:] = np.bincount(self.holders(piece.prints), minlength=len(self.pieces))
            shorter = np.minimum(self.sizes, len(piece.prints))
            row[(row < SHORT) | (row < CLOSE * shorter)] = 0
        return table

    def matches(self, own: list[Piece]) -> list[Match]:
        """The best match of each piece that has one."""
        rows = zip(own, self.shared(own), strict=True)
        return [Match(p, self.pieces[row.argmax()], int(row.max())) for p, row in rows if row.any()]

    def overlap(self, own: list[Piece]) -> tuple[np.ndarray, np.ndarray]:
        """Each piece's best match with each author, and the share of each author's code matched."""
        shared = self.shared(own)
        rows, columns = np.nonzero(shared)
        best = np.zeros((len(own), self.n_authors), dtype=np.int32)
        np.maximum.at(best, (rows, self.author[columns]), shared[rows, columns])
        matched = np.bincount(self.author, shared.max(axis=0), self.n_authors)
        return best, matched / np.bincount(self.author, self.sizes, self.n_authors)


def _all_prints(found: Iterable[Piece]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.int64), *(piece.prints for piece in found)])


def _beyond(found: Iterable[Piece], given: np.ndarray) -> list[Piece]:
    """The distinct pieces that are long enough to judge, without the code that was given."""
    own = (p._replace(prints=np.setdiff1d(p.prints, given, assume_unique=True)) for p in found)
    return list({p.prints.tobytes(): p for p in own if len(p.prints) >= SHORT}.values())


def _evidence(
    own: list[Piece], best: np.ndarray, their_share: np.ndarray, is_rare: np.ndarray
) -> np.ndarray:
    """The fingerprints that match with each classmate; 0 where they are not enough to flag.

    Among so many pairs, a few short functions will agree by chance. So there must be long ones,
    or the match must be nearly all that a student wrote; and more of that, if many share it.
    """
    total = best.sum(axis=0)
    is_whole = total >= WHOLE * sum(len(piece.prints) for piece in own)
    long_and_rare = np.maximum(best[is_rare] - SHORT, 0).sum(axis=0) >= ENOUGH - SHORT
    whole_and_rare = is_whole & (best[is_rare].sum(axis=0) >= ENOUGH)
    whole_both_ways = is_whole & (their_share >= WHOLE) & (total >= 2 * ENOUGH)
    return np.where(long_and_rare | whole_and_rare | whole_both_ways, total, 0)


def _flagged_pairs(work: list[list[Piece]]) -> Iterator[tuple[int, int, int]]:
    """The evidence against a pair, and the places of its two students in `work`."""
    sample = np.linspace(0, len(work) - 1, min(len(work), SAMPLE)).round().astype(int)
    in_sample = _Index([work[n] for n in sample])
    everyone = _Index(work)
    first_with: dict[frozenset[int], int] = {}
    for n, own in enumerate(work):
        best, their_share = in_sample.overlap(own)
        is_rare = np.count_nonzero(best, axis=1) <= max(FEW, FEW_SHARE * len(sample))
        others, evidence = sample, _evidence(own, best, their_share, is_rare)
        if len(work) > SAMPLE:
            # Two whole submissions can be the same without holding any rare fingerprint.
            twin = first_with.setdefault(frozenset(hash(p.prints.tobytes()) for p in own), n)
            nearest = [twin, *_nearest(everyone, own)]
            best, their_share = _Index([work[other] for other in nearest]).overlap(own)
            others = np.append(others, nearest)
            evidence = np.append(evidence, _evidence(own, best, their_share, is_rare))
        for at in np.flatnonzero((evidence > 0) & (others != n)):
            yield int(evidence[at]), n, int(others[at])


def _nearest(everyone: _Index, own: list[Piece]) -> np.ndarray:
    """The authors who share the most of these pieces' rare fingerprints."""
    holders = everyone.holders(_all_prints(own), most=RARE)
    authors, counts = np.unique(everyone.author[holders], return_counts=True)
    return authors[np.argsort(-counts, kind="stable")[:NEAREST]]


def _groups(pairs: Iterable[tuple[int, int, int]]) -> list[list[int]]:
    """The connected groups, strongest first, each starting with its closest pair."""
    group_of: dict[int, set[int]] = {}
    closest: dict[int, tuple[int, int, int]] = {}
    for evidence, first, second in pairs:
        if first not in closest or evidence > closest[first][0]:
            closest[first] = evidence, first, second
        both = group_of.setdefault(first, {first}), group_of.setdefault(second, {second})
        smaller, larger = sorted(both, key=len)
        if smaller is not larger:
            larger |= smaller
            group_of.update(dict.fromkeys(smaller, larger))
    groups: list[list[int]] = []
    listed: set[int] = set()
    for _, first, second in sorted(closest.values(), key=lambda pair: -pair[0]):
        if first not in listed:
            listed |= group_of[first]
            groups.append([first, second, *sorted(group_of[first] - {first, second})])
    return groups


def find_copies(
    work: dict[str, list[Piece]], published: dict[str, list[Piece]], scaffolding: list[Piece]
) -> list[Copy]:
    """Compare each student's pieces with each published source's, then with one another's."""
    given = np.unique(_all_prints(scaffolding))
    sources = {name: _beyond(found, given) for name, found in published.items()}
    origin = {id(piece): name for name, found in sources.items() for piece in found}
    in_print = _Index(list(sources.values()))
    copies, unpublished = [], {}
    for student, found in work.items():
        own = _beyond(found, given)
        matches = in_print.matches(own)
        if sum(match.shared for match in matches) >= ENOUGH:
            names = sorted({origin[id(match.other)] for match in matches})
            copies.append(Copy([student], " and ".join(names), matches))
            # Two who took the same published code are not thereby evidence against each other.
            own = [piece for piece in own if all(piece is not match.own for match in matches)]
        if own:
            unpublished[student] = own
    students = list(unpublished)
    for group in _groups(_flagged_pairs(list(unpublished.values()))):
        names = [students[n] for n in group]
        first, second = (unpublished[name] for name in names[:2])
        copies.append(Copy(names, "", _Index([second]).matches(first)))
    return copies
