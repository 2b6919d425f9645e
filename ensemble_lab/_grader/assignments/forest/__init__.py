"""The questions of the `forest` assignment."""

from ensemble_lab._grader.assignments.forest.best_split import BEST_SPLIT
from ensemble_lab._grader.assignments.forest.fit_forest import FIT_FOREST
from ensemble_lab._grader.assignments.forest.grow_tree import GROW_TREE
from ensemble_lab._grader.assignments.forest.impurity import ENTROPY, GINI
from ensemble_lab._grader.assignments.forest.information_gain import INFORMATION_GAIN
from ensemble_lab._grader.assignments.forest.predict_forest import PREDICT_FOREST
from ensemble_lab._grader.assignments.forest.predict_tree import PREDICT_TREE

QUESTIONS = (
    ENTROPY,
    GINI,
    INFORMATION_GAIN,
    BEST_SPLIT,
    GROW_TREE,
    PREDICT_TREE,
    FIT_FOREST,
    PREDICT_FOREST,
)
