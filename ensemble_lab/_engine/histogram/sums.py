"""Histograms: the sums of the gradients and hessians, and the number of rows, in each bin.

Much of a fit's time goes to `np.add.at`. It takes about as long for a complex number as
for a real one, so each row is packed into one complex number, and one pass gives all three sums:

    real part        the gradient, as a whole number of small units
    imaginary part   the hessian, as a whole number of small units, plus 1 / 2^15 to count the row

Floats add whole numbers without error. So a histogram found by subtraction is exact, equal gains
are exactly equal, and the order of the rows does not change the sums.
"""

import math

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.histogram.binning import Binning
from ensemble_lab._engine.histogram.slots import MINUS_TOTAL, Part, Slots

#: A float has 53 bits. Sums use one fewer, which leaves room for rounding up.
SUM_BITS = 52

#: The bits of the imaginary part that count rows. Rows are added in blocks that cannot fill them.
COUNT_BITS = 15
BLOCK_ROWS = 2**COUNT_BITS - 1

#: In place of a bin, this marks where a running sum starts again.
_RESTART = -1

#: G, H and the number of rows, over some rows. G and H are in the units of `Packed`.
Sums = tuple[float, float, float]


def _scale(largest_sum: float, bits: int) -> float:
    """A power of two that makes that sum almost fill that many bits."""
    _, exponent = math.frexp(max(largest_sum, 1e-280))
    return 2.0 ** (bits - exponent)


class Packed:
    """One tree's gradients and hessians, as one complex number a row."""

    def __init__(self, gradients: Array, hessians: Array) -> None:
        whole = np.abs(gradients)  # One buffer serves each step in turn, which spares the cache.
        self.gradient_scale = _scale(whole.sum(), SUM_BITS)
        largest_block = min(hessians.sum(), BLOCK_ROWS * hessians.max())
        self.hessian_scale = _scale(largest_block, SUM_BITS - COUNT_BITS)
        self.rows = np.empty(len(gradients), dtype=complex)

        np.rint(np.multiply(gradients, self.gradient_scale, out=whole), out=whole)
        G = float(whole.sum())
        self.rows.real = whole
        np.rint(np.multiply(hessians, self.hessian_scale, out=whole), out=whole)
        H = float(whole.sum())
        np.add(whole, 2.0**-COUNT_BITS, out=self.rows.imag)
        self.total: Sums = (G, H, len(gradients))


class BinnedTable:
    """The training rows' bins, and the layout of their histograms.

    A histogram has shape (3, places). Its first `n_thresholds` places are the splits of the ordered
    features, and hold the sums of the left side. A feature with missing cells appears twice: with
    them after its last bin, and with them joined to its first. The other places hold the sums of
    each bin of the categorical features.

    One running sum gives all the left sides. Each feature's bins add up to the same total, so a
    place after them takes that total away, and the sum starts again at 0.
    """

    def __init__(self, bins: Array, binning: Binning, most_leaves: float) -> None:
        self.bins = bins
        self.binning = binning
        self.n_features, self.n_rows = bins.shape
        self.all_rows = np.arange(self.n_rows)
        self.has_missing = (bins.max(axis=1) == binning.missing_bin).tolist()
        # A tree adds up all rows for its root, and about a third of them for each level below.
        usual_rows = self.n_rows * (1 + math.log2(most_leaves) / 3) / most_leaves
        widths = binning.missing_bin.astype(np.intp) + 1
        self.slots = Slots(bins, widths, min(usual_rows, BLOCK_ROWS / 2))
        self._lay_out()

    def _lay_out(self) -> None:
        is_categorical = self.binning.is_categorical
        features: list[int] = []
        bins: list[int] = []
        self.missing_place = {}  # where a feature's missing cells are first added
        for j in np.argsort(is_categorical, kind="stable").tolist():
            missing_bin = self.binning.missing_bin.item(j)
            bins += range(missing_bin)
            if is_categorical[j] or self.has_missing[j]:
                self.missing_place[j] = len(bins)
                bins.append(missing_bin)
            if not is_categorical[j]:
                again = [0, missing_bin, *range(1, missing_bin), _RESTART]
                bins += [_RESTART, *again] if self.has_missing[j] else [_RESTART]
            features += [j] * (len(bins) - len(features))
        self.feature_of_place = np.array(features, dtype=np.intp)
        self.bin_of_place = np.array(bins, dtype=np.intp)
        self.n_places = len(bins)
        is_ordered = ~is_categorical[self.feature_of_place]
        self.n_thresholds = int(is_ordered.sum())
        self._slot_of_place = self.slots.first[self.feature_of_place] + self.bin_of_place
        self._slot_of_place[self.bin_of_place == _RESTART] = MINUS_TOTAL
        is_missing = self.bin_of_place == self.binning.missing_bin[self.feature_of_place]
        self.bin_of_place[is_missing & is_ordered] = 0

    def fill(self, histograms: Array, parts: list[Part]) -> None:
        """Set histograms of shape (3, parts, places) to the sums of each part's rows."""
        self._fill_blocks(histograms, [(packed, rows[:BLOCK_ROWS]) for packed, rows in parts])
        for i, (packed, rows) in enumerate(parts):
            for start in range(BLOCK_ROWS, len(rows), BLOCK_ROWS):
                of_block = np.empty((3, 1, self.n_places))
                self._fill_blocks(of_block, [(packed, rows[start : start + BLOCK_ROWS])])
                histograms[:, i] += of_block[:, 0]

    def _fill_blocks(self, histograms: Array, blocks: list[Part]) -> None:
        places = self.slots.sums(blocks).take(self._slot_of_place, axis=1, mode="wrap")
        left_sides = places[:, : self.n_thresholds]
        np.add.accumulate(left_sides, axis=1, out=left_sides)

        histograms[0] = places.real
        hessians, counts = histograms[1], histograms[2]
        counts[:] = places.imag
        np.floor(counts, out=hessians)
        counts -= hessians
        counts *= 2.0**COUNT_BITS
