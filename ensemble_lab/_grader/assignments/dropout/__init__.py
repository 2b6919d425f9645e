"""The questions of the `dropout` assignment."""

from ensemble_lab._grader.assignments.dropout.dropout_mask import DROPOUT_MASK
from ensemble_lab._grader.assignments.dropout.forward import FORWARD
from ensemble_lab._grader.assignments.dropout.gradients import GRADIENTS
from ensemble_lab._grader.assignments.dropout.layers import INVERTED_DROPOUT, VANILLA_DROPOUT
from ensemble_lab._grader.assignments.dropout.mean_over_masks import MEAN_OVER_MASKS

QUESTIONS = (DROPOUT_MASK, VANILLA_DROPOUT, INVERTED_DROPOUT, MEAN_OVER_MASKS, FORWARD, GRADIENTS)
