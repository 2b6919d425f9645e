"""The questions of the `boosting` assignment."""

from ensemble_lab._grader.assignments.boosting.adaboost_round import ADABOOST_ROUND
from ensemble_lab._grader.assignments.boosting.fit_gradient_boosting import FIT_GRADIENT_BOOSTING
from ensemble_lab._grader.assignments.boosting.predict_gradient_boosting import (
    PREDICT_GRADIENT_BOOSTING,
)
from ensemble_lab._grader.assignments.boosting.second_subset import SECOND_SUBSET
from ensemble_lab._grader.assignments.boosting.third_classifier import PREDICT_THREE, THIRD_SUBSET

QUESTIONS = (
    SECOND_SUBSET,
    THIRD_SUBSET,
    PREDICT_THREE,
    ADABOOST_ROUND,
    FIT_GRADIENT_BOOSTING,
    PREDICT_GRADIENT_BOOSTING,
)
