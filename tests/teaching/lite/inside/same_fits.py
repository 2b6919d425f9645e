"""Each estimator predicts in Pyodide what it predicts natively, from the same seed.

Pyodide has no scikit-learn here, so this carries over the tests that compare with it.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import ensemble_lab
from ensemble_lab import DecisionTreeClassifier, DecisionTreeRegressor

#: The file in which `run_in_pyodide` passes on `all_predictions()`.
NATIVE = "native.json"
ESTIMATORS = [name for name in ensemble_lab.__all__ if name.endswith(("Classifier", "Regressor"))]


def _model(name):
    kind = getattr(ensemble_lab, name)
    if name.startswith(("Voting", "Stacking")):
        tree = DecisionTreeClassifier if name.endswith("Classifier") else DecisionTreeRegressor
        model = kind(
            [(f"depth {depth}", tree(max_depth=depth, random_state=0)) for depth in (2, 4)]
        )
    else:
        model = kind()
    wanted = {"random_state": 0, "n_estimators": 8, "max_iter": 8, "n_epochs": 3, "n_jobs": 2}
    return model.set_params(**{key: wanted[key] for key in wanted if key in model.get_params()})


def predictions(name):
    """On enough continuous rows that a key made of a node and a rank needs many bits."""
    rng = np.random.default_rng(0)
    X = rng.random((4000, 6))
    y = 4 * X[:, 0] * X[:, 1] - X[:, 2] + rng.random(len(X))
    if name.endswith("Regressor"):
        return _model(name).fit(X, y).predict(X[:200] + 0.01).tolist()
    classes = np.digitize(y, [1] if name.startswith("ThreeLearner") else [0.5, 1.5])
    return _model(name).fit(X, classes).predict(X[:200] + 0.01).tolist()


@cache
def all_predictions():
    return {name: predictions(name) for name in ESTIMATORS}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_predicts_as_it_does_natively(name):
    native = json.loads(Path(NATIVE).read_text("utf-8"))[name]
    np.testing.assert_allclose(predictions(name), native, atol=1e-6)
