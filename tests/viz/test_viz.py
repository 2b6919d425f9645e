import json
import re
import subprocess
import sys

import numpy as np
import pytest
from bs4 import BeautifulSoup

from ensemble_lab import DecisionTreeClassifier, datasets, viz
from ensemble_lab._grader.folders import content_root
from ensemble_lab.viz._explorer import STATIC_VARIABLE
from ensemble_lab.viz._style import tint

ALT = "A straight line that rises to the right."
WORDS = {"title": "Slopes", "alt": ALT, "try_this": "Move it.", "notice": "It tilts."}
SLOPE = viz.Control("Slope", [1, 2, 3], start=2)


@pytest.fixture
def shown(monkeypatch):
    """What has been displayed, as the site's build would ask for it."""
    displayed = []
    monkeypatch.setattr("IPython.display.display", displayed.append)
    monkeypatch.setenv(STATIC_VARIABLE, "1")
    return displayed


def soup(displayed):
    return BeautifulSoup(displayed.data, "html.parser")


def line(ax, slope, colour="blue"):
    ax.plot([0, 1], [0, slope], color=colour)
    ax.set(xlim=(0, 1), ylim=(0, 3))
    return f"</script> {slope} {colour}"


def test_viz_itself_imports_nothing_heavy():
    probe = "import sys, ensemble_lab.viz; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], encoding="utf-8").split()
    assert not {"matplotlib", "ipywidgets", "IPython", "PIL"} & set(loaded)


def test_regions_are_shaded_where_they_are_predicted_in_their_class_colour():
    ax = viz.axes()
    corners = [[0, 0], [1, 4]]
    viz.plot_regions(ax, lambda P: np.where(P[:, 1] > 2, "c", "b"), corners, classes=list("abc"))
    image = ax.images[0].get_array() / 255
    assert np.allclose(image[0], tint(viz.ORANGE, 0.26), atol=0.01)
    assert np.allclose(image[-1], tint(viz.GREEN, 0.26), atol=0.01)


def test_points_differ_by_marker_as_well_as_colour():
    ax = viz.axes()
    viz.plot_points(ax, [[0, 0], [1, 1], [2, 2]], ["b", "a", "b"])
    a, b = ax.collections
    assert b.get_offsets().tolist() == [[0, 0], [2, 2]]
    assert len(a.get_paths()[0]) != len(b.get_paths()[0])
    with pytest.raises(ValueError, match=r"\(rows, 2\)"):
        viz.plot_points(ax, np.zeros((3, 3)), [0, 1, 0])


def test_a_fitted_tree_is_drawn_with_its_question_leaves_and_rows():
    tree = DecisionTreeClassifier().fit([[0.0], [1.0], [1.0]], ["low", "high", "high"])
    ax = viz.axes()
    viz.plot_tree(ax, tree.to_dict(), feature_names=["size"])
    words = [text.get_text() for text in ax.texts]
    assert words == ["size ≤ 0.5?", "3 rows", "low", "1 row", "yes", "high", "2 rows", "no"]


def test_a_tree_with_text_and_missing_values_can_be_drawn():
    table = datasets.load("house_votes")
    tree = DecisionTreeClassifier(max_depth=2).fit(table.X, table.y)
    ax = viz.axes()
    viz.plot_tree(ax, tree.to_dict(), feature_names=table.feature_names)
    assert ax.texts[0].get_text().startswith(f"{table.feature_names[3]} ≠ ")


def test_a_figure_needs_alt_text_for_each_panel(shown):
    left, right = viz.axes(2)
    for alt in ["A plot", ALT]:
        with pytest.raises(ValueError, match="alt"):
            viz.show(left, right, alt=alt)
    viz.show(left, right, alt=[ALT, f'"{ALT}"'], caption="a <b> c")
    assert [image["alt"] for image in soup(shown[0]).select("img")] == [ALT, f'"{ALT}"']
    assert soup(shown[0]).figcaption.text == "a <b> c"


def test_a_table_keeps_text_as_text(shown):
    viz.show_table(["Name", "Error"], [["<b>", 1 / 3]])
    assert [cell.text for cell in soup(shown[0]).select("tbody tr > *")] == ["<b>", "0.333"]


def test_the_site_gets_a_frame_for_every_setting(shown):
    viz.explore(line, slope=SLOPE, colour=viz.Control("Colour", ["blue", "red"]), **WORDS)
    page = soup(shown[0])
    data = json.loads(page.script.text)
    assert len(data["frames"]) == len(data["pictures"]) == 6
    assert data["frames"]["2,1"]["caption"] == "</script> 3 red"
    assert page.img["src"] == data["pictures"][data["frames"]["1,0"]["pictures"][0]]
    assert [tag["type"] for tag in page.select("input")] == ["range", "radio", "radio"]


def test_a_live_kernel_gets_widgets_that_redraw(shown, monkeypatch):
    monkeypatch.delenv(STATIC_VARIABLE)
    viz.explore(line, slope=SLOPE, colour=viz.Control("Colour", ["blue", "red"]), **WORDS)
    _, slope, colour, view, _ = shown[0].children
    assert "2 blue" in view.value
    slope.index, colour.index = 2, 1
    assert "3 red" in view.value


def test_a_live_explorer_keeps_its_data_when_a_later_cell_reuses_the_name(shown, monkeypatch):
    monkeypatch.delenv(STATIC_VARIABLE)
    notebook = {"data": "first"}
    exec("def name(): return data\ndef draw(ax, slope): return f'{name()} {slope}'", notebook)
    viz.explore(notebook["draw"], slope=SLOPE, **WORDS)
    notebook["data"] = "second"
    _, slope, view, _ = shown[0].children
    slope.index = 0
    assert "first 1" in view.value


@pytest.mark.parametrize(
    ("draw", "control", "complaint"),
    [
        (lambda ax, slope: str(ax.plot([0, slope])), SLOPE, "stay still"),
        (lambda ax, slope: "Nothing drawn.", SLOPE, "same picture"),
        (lambda ax, slope: None, SLOPE, "caption"),
        (line, viz.Control("Slope", range(100)), "100 pictures"),
    ],
)
def test_a_poor_explorer_is_refused(shown, draw, control, complaint):
    with pytest.raises((ValueError, TypeError), match=complaint):
        viz.explore(draw, slope=control, **WORDS)


def test_a_claim_says_how_often_it_held_or_stops_the_build(shown):
    viz.check_claim("it is so.", lambda seed: seed != 3, at_least=4)
    assert soup(shown[0]).text == "Held for 4 of 5 seeds: it is so."
    with pytest.raises(AssertionError, match=r"seeds \[3\]"):
        viz.check_claim("it is so.", lambda seed: seed != 3)
    with pytest.raises(TypeError):
        viz.check_claim("it is so.", lambda seed: 0.2)


def test_a_false_fact_stops_the_build(shown):
    viz.check_fact("it is so.", np.True_)
    assert not shown
    with pytest.raises(AssertionError, match="it is so"):
        viz.check_fact("it is so.", False)


def test_a_reader_who_changes_an_experiment_is_told_and_can_go_on(shown, monkeypatch):
    monkeypatch.delenv(STATIC_VARIABLE)
    monkeypatch.setattr("IPython.get_ipython", object)
    viz.check_claim("a < b.", lambda seed: seed == 3)
    viz.check_fact("c < d.", False)
    claim, fact = (soup(each).text for each in shown)
    assert claim == "This no longer holds. It was true for 1 of 5 seeds: a < b."
    assert fact.endswith("no longer holds: c < d.")


def test_the_examples_in_the_writing_guide_run(shown):
    guide = (content_root() / "docs" / "writing.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", guide)), {})
    assert len(shown) == 4
