"""The questions of the `newton` assignment."""

from ensemble_lab._grader.assignments.newton.best_split import BEST_HISTOGRAM_SPLIT
from ensemble_lab._grader.assignments.newton.bin_column import BIN_COLUMN
from ensemble_lab._grader.assignments.newton.bin_edges import BIN_EDGES
from ensemble_lab._grader.assignments.newton.compare_bins import COMPARE_BINS
from ensemble_lab._grader.assignments.newton.derivatives import GRADIENTS_AND_HESSIANS
from ensemble_lab._grader.assignments.newton.fit import FIT_NEWTON_BOOSTING
from ensemble_lab._grader.assignments.newton.histogram import HISTOGRAM
from ensemble_lab._grader.assignments.newton.leaves import LEAF_VALUE, SPLIT_GAIN
from ensemble_lab._grader.assignments.newton.predict import PREDICT_NEWTON_BOOSTING

QUESTIONS = (
    GRADIENTS_AND_HESSIANS,
    BIN_EDGES,
    BIN_COLUMN,
    HISTOGRAM,
    LEAF_VALUE,
    SPLIT_GAIN,
    BEST_HISTOGRAM_SPLIT,
    FIT_NEWTON_BOOSTING,
    PREDICT_NEWTON_BOOSTING,
    COMPARE_BINS,
)
