import gzip
import pickle
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from claimscope import ClaimscopeError, WordVectors, load_word_vectors

WORDS = ["the", "1984", ". . .", "web 2.0", '"', "café", "\x85", "#coal"]
VALUES = np.arange(24).reshape(8, 3) / 8 - 1
LINES = [" ".join([word, *map(str, row)]) for word, row in zip(WORDS, VALUES, strict=True)]
TEXT = "\n".join(LINES) + "\n"


def binary(words, between):
    rows = (struct.pack("<3f", *row) for row in VALUES)
    return b"8 3\n" + b"".join(w + b" " + row + between for w, row in zip(words, rows, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        f"8 3\n{TEXT}".encode(),
        f"8 3\n{TEXT}".replace("\n", " \r\n").encode("utf-8-sig"),
        TEXT.rstrip("\n").encode("utf-8-sig"),
        f"\n{TEXT}\n\n".encode("utf-16"),
        "\n".join("\t".join(line.rsplit(" ", 3)) for line in LINES).encode(),
        "\n".join("   ".join(line.rsplit(" ", 3)) for line in LINES).encode(),
        gzip.compress(TEXT.encode()),
    ],
    ids=["glove", "word2vec", "windows", "unended", "utf-16", "tabs", "aligned", "gzip"],
)
def test_text_is_read_whole_however_it_was_saved(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    vectors = load_word_vectors(tmp_path / "vectors")
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.vectors, VALUES)


@pytest.mark.parametrize("between", [b"", b"\n"])
def test_binary_is_known_by_its_content(tmp_path, between):
    words = [word.replace(" ", "_").encode() for word in WORDS[:-2]]
    (tmp_path / "v.txt").write_bytes(binary([*words, "угол".encode()[:-1], b"na\xefve"], between))
    vectors = load_word_vectors(tmp_path / "v.txt")
    assert vectors.words[-3:] == ["café", "уго", "naïve"]
    np.testing.assert_array_equal(vectors.vectors, VALUES)
    np.testing.assert_array_equal(vectors["Web 2.0"], VALUES[3])


@pytest.mark.parametrize(
    "content",
    [
        '"","V1","V2"\n"007",0.5,1\n"NA",-2,1e-3\n',  # From R's write.csv.
        "word;v1;v2\n007;0,5;1\nNA;-2;0,001\n",
    ],
)
def test_tables_keep_their_words_as_text(tmp_path, content):
    (tmp_path / "v.csv").write_text(content)
    vectors = load_word_vectors(tmp_path / "v.csv")
    assert vectors.words == ["007", "NA"]
    np.testing.assert_allclose(vectors.vectors, [[0.5, 1], [-2, 0.001]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no word vectors"),
        (b"Dear all,\nThe vectors are attached.\n", "holds no word vectors"),
        (TEXT[:-8].encode(), "line 8"),
        (TEXT.replace(" 0.125", " x").encode(), "line 4"),
        (f"{TEXT}long 0.12345 1 2 3\n".encode(), "line 9"),
        (f"{TEXT}bad 1 nan 3\n".encode(), "'bad' is not finite"),
        (f"9 3\n{TEXT}".encode(), "promises 9 words, and 8 follow"),
        (b"9999999999 999999\nword \x01\x02", "word 1 does not have"),
        (binary([b"w"] * 8, b"\n")[:-9], "word 8 does not have 3 numbers"),
        (gzip.compress(TEXT.encode())[:-12], "cut off"),
        (pickle.dumps({}), "pickle"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 12\n", "Git LFS"),
    ],
    ids=range(12),
)
def test_a_damaged_or_foreign_file_names_the_cause(tmp_path, content, message):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(ClaimscopeError, match=message):
        load_word_vectors(tmp_path / "v.txt")


@pytest.mark.parametrize("name", ["none.txt", "./none", "nowhere/none.bin"])
def test_a_mistyped_path_is_not_tried_on_the_hub(name):
    with pytest.raises(ClaimscopeError, match="There is no file of word vectors"):
        load_word_vectors(name)


def write_zip(path, **members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.txt", content)


def test_an_archive_with_several_files_must_be_told_which(tmp_path):
    write_zip(tmp_path / "one.zip", README="About", big=TEXT)
    write_zip(tmp_path / "two.zip", small="a 1\n", big=TEXT)
    assert load_word_vectors(tmp_path / "one.zip").words == WORDS
    assert load_word_vectors(tmp_path / "two.zip/small.txt").words == ["a"]
    assert load_word_vectors(tmp_path / "two.zip/big.txt").words == WORDS
    for name in ("two.zip", "two.zip/other.txt"):
        with pytest.raises(ClaimscopeError, match=r"holds big.txt, small.txt.*two.zip/big.txt"):
            load_word_vectors(tmp_path / name)
    with pytest.raises(ClaimscopeError, match="also an input"):
        load_word_vectors(tmp_path / "two.zip/big.txt", tmp_path / "two.zip")


def test_a_hub_file_comes_from_the_cache_and_is_named_with_its_commit(tmp_path, monkeypatch):
    repository, commit = tmp_path / "hub/models--lab--glove", "c" * 40
    write_zip(repository / f"snapshots/{commit}/sizes/all.zip", small="a 1\n", big=TEXT)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    vectors = load_word_vectors("lab/glove/sizes/all.zip/big.txt")
    assert vectors.name == f"lab/glove@{commit}/sizes/all.zip/big.txt"
    assert load_word_vectors(vectors.name).words == WORDS
    with pytest.raises(ClaimscopeError, match=r"other\.txt is not cached"):
        load_word_vectors("lab/glove/other.txt")
    with pytest.raises(ClaimscopeError, match=r"holds big\.txt, small\.txt"):
        load_word_vectors("lab/glove/sizes/all.zip")


def test_a_second_load_is_mapped_until_the_file_or_the_copy_changes(tmp_path):
    path = tmp_path / "v.txt"
    path.write_text("a 1 2\nb 3 4\n")
    first, second = load_word_vectors(path), load_word_vectors(path)
    assert isinstance(second.vectors, np.memmap)
    assert (second.words, second.revision) == (first.words, first.revision)
    del second  # Windows lets nothing write to a mapped file.
    path.write_text("a 1 2\nb 3 50\n")
    assert load_word_vectors(path).revision != first.revision
    (copy,) = (tmp_path / "cache/words").iterdir()
    copy.write_bytes(copy.read_bytes()[4:])
    assert load_word_vectors(path)["b"].tolist() == [3, 50]


KEYS = st.text("a1.-é\"',# \x85", min_size=1, max_size=6)
NUMBERS = st.floats(width=32, allow_nan=False, allow_infinity=False)


@settings(
    phases=[Phase.generate],
    max_examples=40,
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.dictionaries(KEYS, st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=4),
    st.sampled_from(["v.txt", "v.vec", "v.bin", "v.zip", "v.bin.gz", "v.parquet"]),
)
def test_what_is_saved_loads_again(tmp_path, table, name):
    saved = load_word_vectors(table)
    try:
        saved.save(tmp_path / name)
    except ClaimscopeError as error:
        assert "cannot hold the word" in str(error)
        assert any("  " in word or word != word.strip(" ") for word in table)
        return
    loaded = load_word_vectors(tmp_path / name)
    assert loaded.words == [w.replace(" ", "_") if ".bin" in name else w for w in table]
    np.testing.assert_array_equal(loaded.vectors, saved.vectors)


def test_a_table_for_spreadsheets_loads_again(tmp_path):
    saved = WordVectors([*WORDS[:6], "=sum", "null"], VALUES / 3)
    for name in ("v.csv", "v.tsv"):
        saved.save(tmp_path / name)
        loaded = load_word_vectors(tmp_path / name)
        assert loaded.revision == saved.revision
    assert "\n=sum" not in (tmp_path / "v.csv").read_text("utf-8")
