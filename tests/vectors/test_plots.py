import itertools
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from fastcbow import Vectors, load
from fastcbow.model import Epoch
from fastcbow.plots.placing import project_to_plane
from tests.samples import ROOT


def named(*words):
    return Vectors(words, np.random.default_rng(0).normal(size=(len(words), 5)))


def test_a_map_shows_the_words_and_their_neighbours_apart(vectors, tmp_path):
    words = ["king", "man", "Paris", "w5", "w6", "w7"]
    figure = vectors.plot(words, tmp_path / "map.png", topn=12)
    labels = figure.axes[0].texts
    neighbours = {word for chosen in words for word, _ in vectors.most_similar(chosen, topn=12)}
    assert sorted(label.get_text() for label in labels) == sorted({*words, *neighbours})
    figure.canvas.draw()
    boxes = [label.get_window_extent() for label in labels]
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert (tmp_path / "map.png").read_bytes()[:4] == figure._repr_png_()[:4] == b"\x89PNG"


def test_groups_stay_together_in_the_plane():
    random = np.random.default_rng(0)
    points = project_to_plane(
        np.repeat(random.normal(size=(4, 50)), 10, axis=0) + random.normal(0, 0.5, (40, 50))
    )
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1]
    np.testing.assert_array_equal(nearest // 10, np.arange(40) // 10)


def test_words_are_drawn_as_typed(tmp_path):
    words = ["$x$", r"$\frac$", "<b>&", "_hidden", r"a\$b", "50%"]
    named(*words, "bell\a").plot("$x$", tmp_path / "map.svg")
    texts = ElementTree.parse(tmp_path / "map.svg").iter("{http://www.w3.org/2000/svg}text")
    assert sorted(text.text for text in texts) == sorted([*words, r"bell\x07"])


@pytest.mark.parametrize("name", ["map.png", "map.pdf", "map.svg"])
def test_a_script_that_the_font_lacks_gets_one_warning(tmp_path, name):
    with pytest.warns(UserWarning, match="font=") as caught:
        named("한국", "서울", "भारत", "king").plot("한국", tmp_path / name)
    assert len(caught) == 1


def test_a_font_that_has_the_script_gets_none(tmp_path):
    vectors = named("\u24b6", "king")
    with pytest.warns(UserWarning, match="font="):
        vectors.plot("king")
    for font in ("STIXGeneral", Path(matplotlib.get_data_path(), "fonts", "ttf", "STIXGeneral.ttf")):
        assert vectors.plot("king", font=font).axes[0].texts[0].get_fontname() == "STIXGeneral"


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("matrix", [[[1.0]], [[0, 0], [0, 0]], [[1], [2], [-1]]])
def test_the_smallest_maps(matrix):
    labels = Vectors(range(len(matrix)), matrix).plot(0).axes[0].texts
    assert np.isfinite([label.xy for label in labels]).all()
    assert len(labels) == len(matrix)


def plot_loss(history, path):
    model = load(ROOT / "tests/formats/model-1-negative.safetensors")
    model.history = history
    return model.plot_loss(path)


def test_bad_requests_write_nothing(vectors, tmp_path):
    with pytest.raises(KeyError, match="queen"):
        vectors.plot("quen", tmp_path / "map.png")
    with pytest.raises(ValueError, match=r"\.png"):
        vectors.plot("king", tmp_path / "map.txt")
    with pytest.raises(ValueError, match="No Such Font"):
        vectors.plot("king", tmp_path / "map.png", font="No Such Font")
    with pytest.raises(ValueError, match="up to 1,000"):
        named(*range(2000)).plot(0, tmp_path / "map.png", topn=1500)
    with pytest.raises(ValueError, match="no epoch"):
        plot_loss([], tmp_path / "loss.png")
    assert not list(tmp_path.iterdir())


def test_without_matplotlib_the_package_is_named(vectors, monkeypatch):
    for module in [name for name in sys.modules if name.startswith("fastcbow.plots")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        vectors.plot("king")


@pytest.mark.parametrize("validation", [None, 2.5])
def test_the_loss_by_epoch(tmp_path, validation):
    history = [Epoch(k, 4 / k, 1, 1.0, validation) for k in (1, 2)]
    curves = [line.get_xydata().tolist() for line in plot_loss(history, tmp_path / "loss.png").axes[0].lines]
    assert curves == [[[1, 4], [2, 2]], *([[[1, 2.5], [2, 2.5]]] if validation else [])]
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")
