"""Time histogram boosting beside scikit-learn, LightGBM and XGBoost, on one thread.

    python benchmarks/hist_boosting.py large                 # 100,000 and 1,000,000 rows of 20
    python benchmarks/hist_boosting.py large --rows 100000 --task regression
    python benchmarks/hist_boosting.py tables                # the shipped tables
    python benchmarks/hist_boosting.py memory                # our peak at 1,000,000 rows

Times are CPU seconds, the best of `--repeats` alternating runs. A ratio is ours over the peer's,
so less than 1 means that ours is faster. Early stopping is off unless asked for.
"""

import argparse
import sys

import numpy as np
from speed import best_times, synthetic
from threadpoolctl import threadpool_limits

import ensemble_lab
from ensemble_lab import datasets
from ensemble_lab._engine.estimator.table import Columns

#: The limits on a tree: (max_leaf_nodes, max_depth).
SHAPES = {"31 leaves": (31, None), "depth 5": (None, 5)}


def booster(library, task, shape, rounds):
    """Our estimator or scikit-learn's, which have the same names."""
    leaves, depth = SHAPES[shape]
    kind = "Regressor" if task == "regression" else "Classifier"
    return getattr(library, f"HistGradientBoosting{kind}")(
        max_iter=rounds, max_leaf_nodes=leaves, max_depth=depth, early_stopping=False
    ).set_params(random_state=0)


def all_four(task, shape, rounds):
    """Ours, scikit-learn's, LightGBM's and XGBoost's, with settings as equal as they allow."""
    import lightgbm
    import xgboost
    from sklearn import ensemble

    leaves, depth = SHAPES[shape]
    kind = "Regressor" if task == "regression" else "Classifier"
    shared = {"n_estimators": rounds, "learning_rate": 0.1, "reg_lambda": 0, "n_jobs": 1}
    light = getattr(lightgbm, f"LGBM{kind}")(
        **shared, num_leaves=leaves or 2**depth, max_depth=depth or -1, verbose=-1
    )
    extreme = getattr(xgboost, f"XGB{kind}")(
        **shared,
        max_leaves=leaves or 0,
        max_depth=depth or 0,
        grow_policy="lossguide" if leaves else "depthwise",
    )
    return [booster(lib, task, shape, rounds) for lib in (ensemble_lab, ensemble)] + [
        light,
        extreme,
    ]


def large_table(n_rows, task, seed=0):
    """The forests' synthetic table, or its features with a noisy quantity as the target."""
    X, y = synthetic(n_rows, seed)
    if task == "regression":
        y = y + np.sin(X[:, 10]) + X[:, 11] * X[:, 12] / 2
    return X, y


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))


def large(args):
    names = ["Ours (s)", "scikit-learn", "LightGBM", "XGBoost"]
    print_header("Trees", "Rows", *names, "Fit ratio", "Predict ratio", "Score", "Best peer score")
    X_test, y_test = large_table(100_000, args.task, seed=1)
    for n_rows in args.rows:
        X, y = large_table(n_rows, args.task)
        for shape in SHAPES:
            models = all_four(args.task, shape, args.rounds)
            if args.early_stopping:
                for model in models[:2]:
                    model.set_params(early_stopping="auto")
            fit = best_times(models, "fit", (X, y), args.repeats if n_rows <= 100_000 else 1)
            predict = best_times(models, "predict", (X_test,), args.repeats)
            scores = [model.score(X_test, y_test) for model in models]
            print_row(
                shape,
                f"{n_rows:,}",
                *(f"{seconds:.2f}" for seconds in fit),
                *(f"{times[0] / times[1:].min():.2f}" for times in (fit, predict)),
                f"{scores[0]:.3f}",
                f"{max(scores[1:]):.3f}",
            )


def tables(args):
    from sklearn import ensemble

    ratios = ["Fit ratio", "At depth 5", "Predict 1 row", "All rows"]
    print_header("Table", "Size", "Fit (s)", "Peer (s)", *ratios, "Score", "Peer score")
    for name in args.tables:
        table = datasets.load(name)
        X, y = Columns.of(table.X).encode(table.X), table.y
        X_train, X_test, y_train, y_test = datasets.train_test_split(X, y, 0.25, rng=0)
        default, shallow = (
            [booster(lib, table.task, shape, args.rounds) for lib in (ensemble_lab, ensemble)]
            for shape in SHAPES
        )
        repeats = args.repeats if X.size < 100_000 else 1
        fit = best_times(default, "fit", (X_train, y_train), repeats)
        timings = [
            fit,
            best_times(shallow, "fit", (X_train, y_train), repeats),
            best_times(default, "predict", (X[:1],), args.repeats),
            best_times(default, "predict", (X,), repeats),
        ]
        print_row(
            name,
            f"{len(X):,} x {X.shape[1]}",
            *(f"{seconds:.2f}" for seconds in fit),
            *(f"{ours / peer:.2f}" for ours, peer in timings),
            *(f"{model.score(X_test, y_test):.3f}" for model in default),
        )


def memory(args):
    import resource

    X, y = large_table(max(args.rows), args.task)
    model = booster(ensemble_lab, args.task, "31 leaves", args.rounds)
    model.set_params(early_stopping="auto").fit(X, y).predict(X)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print(f"{len(X):,} rows: peak {peak / 1e6:.0f} MB, of which X is {X.nbytes / 1e6:.0f} MB")


def main():
    jobs = {"large": large, "tables": tables, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--rows", nargs="+", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--task", choices=["classification", "regression"])
    parser.add_argument("--tables", nargs="+", default=datasets.NAMES)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--early-stopping", action="store_true", help="ours and scikit-learn's")
    args = parser.parse_args()
    with threadpool_limits(1):
        jobs[args.job](args)


if __name__ == "__main__":
    main()
