"""The questions of the `bagging` assignment."""

from ensemble_lab._grader.assignments.bagging.bias_variance import BIAS_VARIANCE
from ensemble_lab._grader.assignments.bagging.bootstrap_indices import BOOTSTRAP_INDICES
from ensemble_lab._grader.assignments.bagging.fit_bagging import FIT_BAGGING
from ensemble_lab._grader.assignments.bagging.oob_error import OOB_ERROR
from ensemble_lab._grader.assignments.bagging.out_of_bag import OUT_OF_BAG
from ensemble_lab._grader.assignments.bagging.predict_with_spread import PREDICT_WITH_SPREAD

QUESTIONS = (
    BOOTSTRAP_INDICES,
    OUT_OF_BAG,
    FIT_BAGGING,
    PREDICT_WITH_SPREAD,
    OOB_ERROR,
    BIAS_VARIANCE,
)
