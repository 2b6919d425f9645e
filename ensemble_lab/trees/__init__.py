"""Decision trees.

Read `impurity`, `split` and `growing` in that order: they define a tree in plain code. The
estimators make the same choices for many nodes at once, through `_engine/trees`.
"""

from ensemble_lab.trees.estimators import DecisionTreeClassifier, DecisionTreeRegressor
from ensemble_lab.trees.growing import grow_tree, predict_tree

__all__ = ["DecisionTreeClassifier", "DecisionTreeRegressor", "grow_tree", "predict_tree"]
