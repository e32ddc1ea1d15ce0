import sys
from xml.etree import ElementTree

import pygraphviz
import pytest
from PIL import Image

import kerasnet
from kerasnet import layers
from kerasnet.models import summary
from kerasnet.utils import model_to_dot, plot_model

ODD_NAME = '<b>"x" & \\N}; a -> b é'


def branching_model():
    inner = kerasnet.Sequential(
        [layers.Dense(4, "relu", name="hidden"), layers.Dropout(0.1, name="drop")], name="inner"
    )
    left, right = kerasnet.Input((3,), name="left"), kerasnet.Input((3,), name="right")
    joined = layers.Concatenate(name="join")([inner(left), inner(right)])
    return kerasnet.Model([left, right], layers.Dense(1, name="out", trainable=False)(joined))


def arrows(diagram):
    graph = pygraphviz.AGraph(string=diagram.to_string())
    names = {node: node.attr["label"].split("<b>")[1].split("</b>")[0] for node in graph}
    return sorted(f"{names[start]} {names[end]}" for start, end in graph.edges())


def texts(diagram):
    return [each.text for each in ElementTree.fromstring(diagram.create(format="svg")).iterfind(".//{*}text")]


def test_arrows_follow_the_calls():
    model = branching_model()
    assert arrows(model_to_dot(model)) == ["inner join", "join out", "left inner", "right inner"]
    opened = ["drop join", "hidden drop", "join out", "left hidden", "right hidden"]
    assert arrows(model_to_dot(model, expand_nested=True)) == opened


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("show_shapes", "(None, 4), (None, 4)"),
        ("show_dtype", "float32"),
        ("show_layer_names", "join"),
        ("show_layer_activations", "linear"),
        ("show_trainable", "no"),
        ("expand_nested", "Dropout"),
    ],
)
def test_each_option_adds_its_fact(option, text, tmp_path):
    model, path = branching_model(), tmp_path / "model.svg"
    assert [text in texts(plot_model(model, path, **{option: each})) for each in (False, True)] == [False, True]


def test_the_picture_is_written_and_shows_in_a_notebook(tmp_path):
    model = branching_model()
    diagram = plot_model(model, tmp_path / "tall.png", dpi=50)
    assert diagram._repr_png_() == (tmp_path / "tall.png").read_bytes()
    plot_model(model, tmp_path / "wide.png", dpi=100, rankdir="LR")
    with Image.open(tmp_path / "tall.png") as tall, Image.open(tmp_path / "wide.png") as wide:
        assert tall.height > tall.width and wide.width > 2 * max(wide.height, tall.height)


def test_names_stay_text():
    inner = kerasnet.Sequential([layers.Dense(2, name=ODD_NAME)], name=ODD_NAME)
    model = kerasnet.Sequential([kerasnet.Input((3,)), inner], name=ODD_NAME)
    assert texts(model_to_dot(model, expand_nested=True)).count(ODD_NAME) == 2
    page = list(ElementTree.fromstring(summary.as_html(model).replace("<br>", "<br/>")).itertext())
    assert page[:4] == [f'Model: "{ODD_NAME}"', "Layer (type)", "Output Shape", "Param #"]
    assert page[4:8] == [f"{ODD_NAME} (Sequential)", "(None, 2)", "8", "Total params: 8 (32.00 B)"]


def test_a_subclass_is_one_box_once_it_is_built():
    class Doubler(kerasnet.Model):
        def call(self, inputs):
            return inputs * 2

    model = Doubler()
    with pytest.raises(ValueError, match="not built"):
        model_to_dot(model)
    model(kerasnet.ops.ones((1, 3)))
    assert {"Doubler", "(1, 3)"} <= set(texts(model_to_dot(model, True, True, show_layer_names=False)))


def test_nothing_is_written_when_drawing_fails(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="format must be one of"):
        plot_model(branching_model(), tmp_path / "model.docx")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(ImportError, match=r'pip install "kerasnet\[plot\]"'):
        plot_model(branching_model(), tmp_path / "model.png")
    assert not list(tmp_path.iterdir())
