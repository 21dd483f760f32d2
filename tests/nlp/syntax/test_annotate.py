import gzip
import logging
from importlib.resources import files
from xml.etree import ElementTree

import conllu
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import claimscope
from claimscope.cli.main import app
from claimscope.errors import ClaimscopeError
from claimscope.nlp.syntax.phrases import parse_brackets
from claimscope.nlp.syntax.sentence import ROOT, iob2_tags

TREEBANK = """\
# sent_id = a-1
# text = We don't swim.
1\tWe\twe\t_\t_\tCase=Nom\t_\t_\t_\tNER=B-per|Note=x
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\tdo\t_\t_\t_\t_\t_\t_\t_
3\tn't\tnot\t_\t_\t_\t_\t_\t_\t_
4\tswim\tswim\t_\t_\t_\t_\t_\t_\tSpaceAfter=No
4.1\tswim\tswim\t_\t_\t_\t_\t_\t4:conj\t_
5\t.\t.\t_\t_\t_\t_\t_\t_\t_

1\tCafé-goers\t_\t_\t_\t_\t_\t_\t_\t_
2\t#\t_\t_\t_\t_\t_\t_\t_\t_
3\t10 000\t_\t_\t_\t_\t_\t_\t_\t_
"""


def assert_well_formed(sentence):
    assert sentence.heads.count(ROOT) == 1
    assert [label == "root" for label in sentence.labels] == [h == ROOT for h in sentence.heads]
    reached, children = [sentence.heads.index(ROOT)], sentence.children()
    for word in reached:
        reached += children[word]
    assert sorted(reached) == list(range(len(sentence.words)))
    assert iob2_tags(sentence.entities, len(sentence.words)) == sentence.entity_tags
    assert all(0 < c < 1.00001 for c in sentence.tag_confidence + sentence.entity_confidence)
    leaves = parse_brackets(str(sentence.tree)).leaves()
    assert [leaf.word for leaf in leaves] == sentence.words


def test_a_plain_sentence_gets_every_layer():
    (found,) = claimscope.annotate(["The council closed the old pool."], phrases=True).sentences
    assert found.tags == ["DT", "NN", "VBD", "DT", "JJ", "NN", "."]
    assert found.heads == [1, 2, ROOT, 5, 5, 2, 2]
    assert found.labels == ["det", "nsubj", "root", "det", "amod", "obj", "punct"]
    assert str(found.tree) == (
        "(ROOT (S (NP (DT The) (NN council)) (VP (VBD closed) (NP (DT the) (JJ old) (NN pool)))"
        " (. .)))"
    )


def test_the_six_types_of_name_and_their_offsets():
    text = (
        "It rained. On Monday, Maria Okafor of the United Nations flew from Gatwick Airport to "
        "Canada over the Atlantic Ocean."
    )
    names = claimscope.annotate([text]).table("entities")
    assert names["type"].to_list() == ["tim", "per", "org", "fac", "gpe", "loc"]
    assert [text[a:b] for a, b in names.select("start", "end").rows()] == names["entity"].to_list()


def test_a_post_keeps_its_handles_hashtags_and_links_out_of_names():
    post = "RT @ann_b: omg saw obama in chicago 😂 #ActNow https://t.co/Ab1"
    found = claimscope.annotate([post])
    assert found.table("entities")["entity"].to_list() == ["obama", "chicago"]
    assert found.table()["tag"].to_list()[-3:] == ["NFP", "NNP", "ADD"]


def test_odd_and_endless_sentences_lose_no_words_and_stay_well_formed():
    texts = [
        "the river rose and " * 500,
        "x" * 5000,
        "( ) _ = 字 🌍",
        "zqxjk-" * 200,
        "",
        None,
        "a",
    ]
    found = claimscope.annotate(texts, phrases=True)
    assert [len(document.sentences) for document in found.documents] == [1, 1, 1, 1, 0, 0, 1]
    assert len(found.sentences[0].words) == 2000
    for text, document in zip(texts, found.documents, strict=True):
        assert "".join(w for s in document.sentences for w in s.words) == (text or "").replace(
            " ", ""
        )
    for sentence in found.sentences:
        assert_well_formed(sentence)


def test_a_sentence_is_read_the_same_in_any_company():
    posts = pl.read_csv(files("claimscope") / "example/posts.csv")["text"].to_list()
    forward, backward = (claimscope.annotate(texts, phrases=True) for texts in (posts, posts[::-1]))
    for one, other in zip(forward.documents, backward.documents[::-1], strict=True):
        for a, b in zip(one.sentences, other.sentences, strict=True):
            assert (a.heads, a.labels, a.entity_tags, a.tree) == (
                b.heads,
                b.labels,
                b.entity_tags,
                b.tree,
            )
            assert_well_formed(a)


@pytest.mark.parametrize("name", ["o.conllu", "o.csv", "o.parquet", "o.ptb", "o.svg", "o.html"])
def test_texts_with_no_words_give_an_empty_file_of_any_format(tmp_path, name):
    found = claimscope.annotate(["", " \n"], tmp_path / name)
    assert found.counts["texts_without_words"] == 2
    assert found.table().shape == (0, 13)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_the_command_writes_conllu_that_another_reader_accepts(tmp_path):
    text = "Ann Lee\ndidn't say “no”. It costs 5_000."
    pl.DataFrame({"id": ["p 1", "2"], "text": [text, ""]}).write_csv(tmp_path / "in.csv")
    arguments = [str(tmp_path / "in.csv"), "-o", str(tmp_path / "o.conllu.gz"), "--phrases"]
    done = CliRunner().invoke(app, ["annotate", *arguments])
    assert "texts without words: 1, sentences: 2" in done.output
    first, second = conllu.parse(gzip.decompress((tmp_path / "o.conllu.gz").read_bytes()).decode())
    assert first.metadata["newdoc id"] == "p_1"
    assert first.metadata["text"] == "Ann Lee didn't say “no”."
    assert [word["misc"]["NER"] for word in first[:3]] == ["B-per", "I-per", "O"]
    assert first.to_tree().token["form"] == "say"
    assert second.metadata["constituency"].startswith("(ROOT (S (NP (PRP It))")


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\n")]
)
def test_conllu_keeps_its_tokens_and_other_columns(tmp_path, encoding, line_end):
    (tmp_path / "in.conllu").write_text(TREEBANK, encoding, newline=line_end)
    claimscope.annotate(tmp_path / "in.conllu", tmp_path / "out.conllu")
    before, after = (
        conllu.parse(TREEBANK),
        conllu.parse((tmp_path / "out.conllu").read_text("utf-8")),
    )
    for old, new in zip(before, after, strict=True):
        assert old.metadata == new.metadata
        for column in ("id", "form", "lemma", "feats", "deps"):
            assert [word[column] for word in old] == [word[column] for word in new]
    assert (after[0][0]["xpos"], after[0][0]["head"]) == ("PRP", 4)
    assert after[0][0]["misc"] == {"NER": "O", "Note": "x"}


@pytest.mark.parametrize(
    ("damaged", "message"),
    [
        (TREEBANK.replace("\tnot\t", " not "), "line 6: CoNLL-U has 10 columns"),
        (TREEBANK.replace("\n\n", "\n"), "line 10: the ID '1' is out of order"),
    ],
)
def test_damaged_conllu_names_the_line_and_leaves_the_output_alone(tmp_path, damaged, message):
    (tmp_path / "in.conllu").write_text(damaged, "utf-8")
    (tmp_path / "out.conllu").write_text("earlier")
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.annotate(tmp_path / "in.conllu", tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text() == "earlier"


def test_an_output_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "in.conllu").write_text(TREEBANK, "utf-8")
    for name, message in (("in.conllu", "also an input"), ("o.pdf", r"\.conllu.*\.parquet")):
        with pytest.raises(ClaimscopeError, match=message):
            claimscope.annotate(tmp_path / "in.conllu", tmp_path / name)


def test_a_table_written_in_batches_is_the_table_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("claimscope.nlp.syntax.documents._BATCH_CHARACTERS", 10)
    texts = ["Rivers rise. Towns flood.", "", "Ann saw Leeds."]
    streamed = claimscope.annotate(texts, tmp_path / "o.parquet", keep=False)
    table = pl.read_parquet(tmp_path / "o.parquet")
    assert_frame_equal(table, claimscope.annotate(texts).table(), abs_tol=2e-4)
    assert table.row(4)[:6] == ("1", 2, 2, "flood", 19, 24)
    with pytest.raises(ClaimscopeError, match="only in the output"):
        streamed.table()


def test_markup_in_a_text_stays_text_in_pictures(tmp_path):
    found = claimscope.annotate(
        pl.DataFrame({"id": ["<i>"], "text": ["Ann wrote <script> & left"]})
    )
    for name in ("o.svg", "o.html"):
        found.save(tmp_path / name, draw="entities")
    assert "Ann" in "".join(ElementTree.parse(tmp_path / "o.svg").getroot().itertext())
    for page in ((tmp_path / "o.html").read_text("utf-8"), found._repr_html_()):
        assert "<script" not in page
        assert "<i>" not in page


def test_a_grammar_takes_the_place_of_the_learned_trees(tmp_path, caplog):
    rules = "S -> NP VBD\nNP -> DT NN"
    claimscope.annotate(["The river rose.", "Why?"], tmp_path / "o.ptb", grammar=rules)
    trees = (tmp_path / "o.ptb").read_text().splitlines()
    assert trees == ["(S (NP (DT The) (NN river)) (VBD rose) (. .))", "()"]
    assert "no tree for 1 " in caplog.text


def test_another_language_is_pointed_out(caplog):
    with caplog.at_level(logging.WARNING, "claimscope"):
        claimscope.annotate(["Die Stadt muss das Freibad jetzt für alle Kinder öffnen."])
    assert "(de)" in caplog.text
