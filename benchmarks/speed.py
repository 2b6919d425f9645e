"""Time the library beside scikit-learn, on one thread with equal settings.

    python benchmarks/speed.py forest             # every table, and a synthetic 100,000 x 20
    python benchmarks/speed.py adaboost --tables sonar letter

Times are CPU seconds, the best of `--repeats` alternating runs. A ratio is ours over
scikit-learn's, so less than 1 means that ours is faster. Both get the same float matrix, and are
timed on the whole table; the score comes from a separate 75/25 split.
"""

import argparse
import time
import warnings

import numpy as np
from sklearn import ensemble, neural_network
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

import ensemble_lab
from ensemble_lab import datasets
from ensemble_lab._engine.estimator.table import Columns

#: The class name before its suffix, and the settings that both libraries get.
MODELS = {
    "forest": ("RandomForest", {"n_estimators": 100}),
    "bagging": ("Bagging", {"n_estimators": 20}),
    "extra-trees": ("ExtraTrees", {"n_estimators": 100}),
    "adaboost": ("AdaBoost", {"n_estimators": 100}),
    "gradient-boosting": ("GradientBoosting", {"n_estimators": 50}),
    "network": ("DropoutNet", {"learning_rate_init": 0.003, "batch_size": 100, "max_iter": 20}),
}


def synthetic(n_rows, seed=0):
    """Twenty Gaussian features, half of them noise, and two overlapping classes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 20))
    signal = X[:, :6].sum(axis=1) + 2 * X[:, 6] * X[:, 7] + X[:, 8] ** 2 - X[:, 9] ** 2
    return X, (signal + rng.normal(size=n_rows) > 0).astype(int)


def read(name, model):
    """A table as floats, and whether its task is regression."""
    if name == "synthetic":
        return *synthetic(100_000), False
    table = datasets.load(name)
    X = Columns.of(table.X).encode(table.X)
    if model not in ("forest", "bagging", "extra-trees"):  # the peer takes no missing values
        X = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
    if model == "network":
        X = (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-12)
    return X, table.y, table.task == "regression"


def pair(model, regression):
    """Our estimator and its peer."""
    stem, settings = MODELS[model]
    suffix = "Regressor" if regression else "Classifier"
    ours = getattr(ensemble_lab, stem + suffix)(**settings, random_state=0)
    if model != "network":
        return ours, getattr(ensemble, stem + suffix)(**settings, random_state=0)
    peer = getattr(neural_network, "MLP" + suffix)(**settings, n_iter_no_change=99, random_state=0)
    return ours.set_params(keep_prob=1.0), peer  # the peer has no dropout


def best_times(models, method, arguments, repeats):
    times = np.empty((repeats, len(models)))
    for repeat, i in np.ndindex(times.shape):
        start = time.process_time()
        getattr(models[i], method)(*arguments)
        times[repeat, i] = time.process_time() - start
    return times.min(axis=0)


def measure(model, name, repeats):
    """Print one row of the table, and return the ratio of the fit times."""
    X, y, regression = read(name, model)
    models, large = pair(model, regression), len(X) > 50_000
    X_train, X_test, y_train, y_test = datasets.train_test_split(X, y, 0.25, rng=0)
    if large:  # one fit serves for both time and score
        X_test, y_test = synthetic(25_000, seed=1)
    ours, peer = best_times(models, "fit", (X, y), 1 if large else repeats)
    shuffled = np.random.default_rng(0).permutation(X)
    batches = [shuffled[:1], shuffled[:1000], shuffled]
    predict = [
        np.divide(*best_times(models, "predict", (rows,), repeats * (1 if len(rows) > 1000 else 3)))
        for rows in batches
    ]
    scores = [(m if large else m.fit(X_train, y_train)).score(X_test, y_test) for m in models]
    cells = [name, f"{len(X):,} x {X.shape[1]}", f"{ours:.3f}", f"{peer:.3f}", f"{ours / peer:.2f}"]
    cells += [f"{ratio:.2f}" for ratio in predict] + [f"{score:.3f}" for score in scores]
    print("|", " | ".join(cells), "|", flush=True)
    return ours / peer


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--tables", nargs="+", default=[*datasets.NAMES, "synthetic"])
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    print(
        "| Table | Size | Fit (s) | Peer (s) | Fit ratio | Predict 1 row | Up to 1,000 | All rows "
        "| Score | Peer score |\n|---|" + "--:|" * 9
    )
    with threadpool_limits(1):
        ratios = [
            measure(args.model, name, args.repeats)
            for name in args.tables
            if (args.model, name) != ("adaboost", "concrete")  # our AdaBoost only classifies
        ]
    print(
        f"\nFit ratio: geometric mean {np.exp(np.log(ratios).mean()):.2f}, worst {max(ratios):.2f}"
    )


if __name__ == "__main__":
    main()
