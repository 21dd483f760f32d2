from itertools import pairwise
from xml.etree import ElementTree

import pytest

from claimscope.errors import ClaimscopeError
from claimscope.nlp.syntax.phrases import build_tree
from claimscope.nlp.syntax.pictures import KINDS, draw
from claimscope.nlp.syntax.sentence import Sentence


def chain(words):
    """Each word heads the next, so both trees are as deep as they can be."""
    sentence, count = Sentence.of_words(words), len(words)
    sentence.tags, sentence.labels = ["NN"] * count, ["root"] + ["nmod:unmarked"] * (count - 1)
    sentence.heads = list(range(-1, count - 1))
    sentence.entity_tags = ["B-per"] + ["O"] * (count - 1)
    sentence.tree = build_tree([(n, count, "NP") for n in range(count)], words, sentence.tags)
    return sentence


def texts(picture):
    return list(ElementTree.fromstring(picture.svg).iterfind(".//{*}text"))


@pytest.mark.parametrize("kind", KINDS)
def test_every_word_is_drawn_as_text_and_in_order(kind):
    words = ["</text><script>", "R&D", '"', "海洋", *(f"w{n}" for n in range(1996))]
    drawn, wanted = [text.text for text in texts(draw(chain(words), kind))], set(words)
    assert [text for text in drawn if text in wanted] == words


def test_an_arc_is_wider_than_its_label():
    drawn = texts(draw(chain(["a", "b", "c"])))
    centres = [float(text.get("x")) for text in drawn if len(text.text) == 1]
    assert min(right - left for left, right in pairwise(centres)) > 6 * len("nmod:unmarked")


def test_missing_layers_and_no_sentences_still_give_a_picture(tmp_path):
    plain = Sentence.of_words(["Save", "it"])
    assert [text.text for text in texts(draw(plain, "phrases"))] == ["No tree", "Save it"]
    draw([]).save(tmp_path / "empty.svg")
    assert ElementTree.parse(tmp_path / "empty.svg").getroot().tag.endswith("svg")


def test_mistakes_are_explained(tmp_path):
    with pytest.raises(ClaimscopeError, match="at most 200"):
        draw([chain(["a"])] * 201)
    with pytest.raises(ClaimscopeError, match="annotate first"):
        draw("Save it")
    with pytest.raises(ClaimscopeError, match=r"\.svg"):
        draw([]).save(tmp_path / "tree.png")
