"""The dropout networks, against scikit-learn's and against the pure functions."""

import numpy as np
import pytest
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ensemble_lab import datasets, dropout
from ensemble_lab.network import DropoutNetClassifier, DropoutNetRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, y = datasets.make_moons(200, 0)


@pytest.mark.parametrize("solver, rate", [("adam", 0.01), ("sgd", 0.01)])
@pytest.mark.parametrize(
    "name, ours, peer",
    [
        ("digits", DropoutNetClassifier, MLPClassifier),
        ("concrete", DropoutNetRegressor, MLPRegressor),
    ],
)
def test_scores_as_well_as_scikit_learn(name, ours, peer, solver, rate):
    table = datasets.load(name)
    X, X_test, y, y_test = datasets.train_test_split(table.X, table.y, 0.3, 0)
    if name == "concrete":
        y, y_test = (y - y.mean()) / y.std(), (y_test - y.mean()) / y.std()
    settings = {"solver": solver, "learning_rate_init": rate, "max_iter": 25}
    settings |= {"hidden_layer_sizes": 64, "batch_size": 64}
    theirs = make_pipeline(StandardScaler(), peer(random_state=0, **settings)).fit(X, y)
    model = ours(keep_prob=1, random_state=0, **settings).fit(X, y)
    assert model.score(X_test, y_test) > theirs.score(X_test, y_test) - 0.04
    assert len(model.loss_curve_) == 25 and model.loss_curve_[-1] < model.loss_curve_[0] / 2


@pytest.mark.parametrize("variant", ["inverted", "vanilla"])
def test_one_pass_is_the_exact_mean_when_only_a_linear_step_follows_the_masks(variant):
    X, y = datasets.make_curve(200, 0, noise=0.1)
    X, y = 1e6 + 50 * X, 1e9 + 10 * y
    net = DropoutNetRegressor(10, 0.9, variant, learning_rate_init=0.03, random_state=0).fit(X, y)
    assert net.score(X, y) > 0.7
    assert net.predict(X) - 1e9 == pytest.approx(net.average_over_masks(X) - 1e9, abs=1e-4)


@pytest.mark.parametrize("variant", ["inverted", "vanilla"])
def test_sampled_masks_approach_the_exact_mean_and_one_pass_does_not(variant):
    net = DropoutNetClassifier((5, 4), 0.7, variant, max_iter=60, random_state=0).fit(X, y)
    exact, samples = net.average_over_masks(X), net.sample_predictions(X, 2000, rng=0)
    assert samples.shape == (2000, 200, 2) and exact.sum(axis=1) == pytest.approx(1)
    assert samples.mean(axis=0) == pytest.approx(exact, abs=0.025)
    assert net.average_over_masks(X, 2000, rng=0) == pytest.approx(samples.mean(axis=0))
    assert np.abs(net.predict_proba(X) - exact).max() > 0.01


def test_fitted_weights_work_in_the_pure_forward_pass():
    net = DropoutNetClassifier((8, 8), max_iter=5, random_state=0).fit(X + 40, y)
    scores = dropout.forward(list(zip(net.coefs_, net.intercepts_, strict=True)), X + 40, None, 0.8)
    assert dropout.softmax(scores) == pytest.approx(net.predict_proba(X + 40))


def test_dropout_and_the_penalty_each_curb_overfitting():
    (X, y), (X_val, y_val) = datasets.make_waveform(100, 0), datasets.make_waveform(500, 1)
    losses = []
    for settings in ({"keep_prob": 1}, {"keep_prob": 0.1}, {"keep_prob": 1, "alpha": 1}):
        net = DropoutNetClassifier(max_iter=150, random_state=0, **settings)
        losses.append(net.fit(X, y, X_val=X_val, y_val=y_val).validation_loss_curve_[-1])
        assert losses[-1] == pytest.approx(log_loss(y_val, net.predict_proba(X_val)))
    assert losses[0] > max(losses[1:])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("solver", ["sgd", "adam"])
def test_divergence_is_an_error_and_leaves_the_model_unfitted(solver):
    net = DropoutNetRegressor(solver=solver, learning_rate_init=1e3, random_state=0)
    with pytest.raises(ValueError, match="diverged in epoch 1.*learning_rate_init below 1000"):
        net.fit(X, y)
    with pytest.raises(ValueError, match="not fitted"):
        net.predict(X)


def test_progress_is_shown_only_on_request(capsys):
    DropoutNetClassifier((), max_iter=3).fit(X, y)
    assert capsys.readouterr().err == ""
    DropoutNetClassifier(max_iter=3, verbose=1).fit(X, y)
    assert capsys.readouterr().err.endswith("3/3 epochs\n")


def test_limits_and_bad_validation_data():
    net = DropoutNetClassifier(max_iter=1).fit(X, y)
    with pytest.raises(ValueError, match="at most 16 units"):
        net.average_over_masks(X)
    with pytest.raises(ValueError, match="n_masks"):
        net.average_over_masks(X, 0)
    with pytest.raises(ValueError, match="both X_val and y_val"):
        net.fit(X, y, X_val=X)
    with pytest.raises(ValueError, match="y_val has the label 2"):
        net.fit(X, y, X_val=X, y_val=y + 1)
