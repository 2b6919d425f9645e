"""The questions of the `voting` assignment."""

from ensemble_lab._grader.assignments.voting.combine_probabilities import COMBINE_PROBABILITIES
from ensemble_lab._grader.assignments.voting.majority_error import MAJORITY_ERROR
from ensemble_lab._grader.assignments.voting.votes import MAJORITY_VOTE, WEIGHTED_VOTE

QUESTIONS = (MAJORITY_VOTE, WEIGHTED_VOTE, COMBINE_PROBABILITIES, MAJORITY_ERROR)
