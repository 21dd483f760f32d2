"""Word vectors beside gensim: python -m benchmarks.words DATA [PART...] [--share 0.02]

train    GloVe and gensim's skip-gram on the Wikipedia articles, with their scores
files    loading a file of vectors, and a query
small    whole commands on ten texts
senses   how well uses are grouped where the senses are known
"""

import argparse
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

import claimscope
from benchmarks.harness import claimscope_command, machine, print_table, run_gensim, run_process
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.words.cooccurrence import counted_tiles
from claimscope.nlp.words.corpus import EDGE, WordCorpus, index_words
from claimscope.nlp.words.glove import Glove
from claimscope.nlp.words.options import GloveOptions, WindowOptions, WordOptions
from claimscope.threads import cores
from claimscope.transformer.runtime import calibration_texts

BENCHMARKS = {
    "Analogies": "questions-words.txt",
    "WordSim-353": "EN-WS-353-ALL.txt",
    "MEN": "EN-MEN-TR-3k.txt",
    "SimLex": "EN-SIMLEX-999.txt",
}
# The second word of a pair is respelled as the first, which then has two known senses.
PSEUDO_WORDS = (
    "museum:vitamin harbour:theorem farmer:album tunnel:dialect fever:orchestra coin:glacier"
)
ONE_SENSE = "nitrogen parliament poet rice airport earthquake"
Rows = Iterator[tuple[object, ...]]


def scores(vectors: Path, data: Path) -> list[str]:
    files = [data / "words/eval" / name for name in BENCHMARKS.values()]
    table = claimscope.evaluate_word_vectors(files, vectors=vectors).filter(section="all")
    return [f"{score:.3f}" for score in table["score"]]


def write_tokens(corpus: WordCorpus, path: Path) -> None:
    """The peer gets the very same tokens, in lines under its limit of 10,000."""
    words = np.array(corpus.words, object)
    with path.open("w", encoding="utf-8") as file:
        for text in np.split(corpus.stream, np.flatnonzero(corpus.stream == EDGE)):
            for start in range(1, len(text), 9000):
                file.write(" ".join(words[text[start : start + 9000]]) + "\n")


def train(texts: pl.Series, data: Path, folder: Path) -> Rows:
    claimscope.train_word_vectors(calibration_texts())  # Compiles the kernels.
    texts.to_frame().write_parquet(folder / "texts.parquet")
    command = claimscope_command("words", "train", folder / "texts.parquet", "-o", folder / "v.bin")
    whole = run_process(command)
    options, marks = GloveOptions(), [time.perf_counter()]
    corpus = index_words(texts, TermRules(WordOptions()), WindowOptions())
    with counted_tiles(corpus, 10, options.x_max, 10**10) as tiles:
        marks.append(time.perf_counter())
        model = Glove(tiles, np.zeros(tiles.words, np.float32), options)
        with ThreadPoolExecutor(cores()) as pool:
            for _ in range(4):
                model.train_epoch(pool)
                marks.append(time.perf_counter())
    count, _, *epochs = np.diff(marks)
    label = f"GloVe, whole command: {len(corpus.places):,} tokens, {2 * tiles.pairs:,} cells"
    times = (f"{count:.1f}", f"{np.median(epochs):.2f} x 15", f"{whole.seconds:.1f}")
    yield f"{label}, {whole.peak_mb:,.0f} MB", *times, *scores(folder / "v.bin", data)

    write_tokens(corpus, tokens := folder / "tokens.txt")
    _, (count, training) = run_gensim("skip-gram", tokens, folder / "peer.bin", cores())
    times = (f"{count:.1f}", f"{training / 5:.2f} x 5", f"{count + training:.1f}")
    yield "gensim skip-gram, from ready tokens", *times, *scores(folder / "peer.bin", data)


def files(words: int, folder: Path) -> Rows:
    values = np.random.default_rng(0).normal(0, 0.4, (words, 100)).round(5)
    vectors = claimscope.WordVectors([f"w{number}" for number in range(words)], values)
    for name in ("v.vec", "v.bin"):
        vectors.save(path := folder / name)
        marks = []
        for _ in range(2):
            marks.append(time.perf_counter())
            claimscope.load_word_vectors(path)
        loads = np.diff([*marks, time.perf_counter()])
        ours = run_process(claimscope_command("words", "near", "w1", "--vectors", path))
        theirs, (their_load,) = run_gensim("query", path, "w1")
        yield (
            f"{words:,} x 100, {name}",
            *(f"{s:.2f}" for s in (their_load, *loads, theirs.seconds, ours.seconds)),
        )


def small(folder: Path) -> Rows:
    (path := folder / "ten.txt").write_text("\n".join(calibration_texts()[:10]), "utf-8")
    for arguments in (
        ("words", "train", path, "--min-count", 1, "-o", folder / "ten.vec"),
        ("words", "near", "climate"),
        ("words", "senses", "the", path),
        ("compare", path, "-o", folder / "ten.svg"),
    ):
        run_process(claimscope_command(*arguments))  # Downloads, compiles and fills the caches.
        name = " ".join(word for word in arguments[:2] if isinstance(word, str))
        yield name, f"{run_process(claimscope_command(*arguments)).seconds:.1f}"


def senses(texts: pl.Series) -> Rows:
    from sklearn.metrics import adjusted_rand_score

    sentences = texts.str.extract_all(r"[^.\n]{40,250}\.").explode(empty_as_null=False).drop_nulls()

    def having(word: str, read_as: str) -> list[str]:
        once = re.compile(rf"(?<= ){word}(?=[ ,.])")
        found = sentences.filter(sentences.str.count_matches(f"(?i){word}") == 1)
        found = [once.sub(read_as, text) for text in found if once.search(text)]
        return [text for text in found if text.lower().count(read_as) == 1][:80]

    for case in f"{PSEUDO_WORDS} {ONE_SENSE}".split():
        words = case.split(":")
        parts = [having(word, words[0]) for word in words]
        given = [text for part in parts for text in part]
        chosen = claimscope.word_senses(given, words[0])
        agreement = ""
        if len(words) == 2:
            told = claimscope.word_senses(given, words[0], senses=2)
            truth = told["id"].cast(int) > len(parts[0])
            agreement = f"{adjusted_rand_score(truth, told['sense']):.2f}"
        yield case, len(chosen), chosen["sense"].max(), agreement


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["train", "files", "small"])
    parser.add_argument("--share", type=float, default=1.0, help="Of the input, for a quick check.")
    given = parser.parse_args()
    texts = pl.read_parquet(given.data / "words/wikipedia.parquet")["text"]
    texts = texts.gather_every(round(1 / given.share))
    print(f"{machine()}, {cores()} threads. Times are in seconds.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        loading = ["gensim load", "First load", "Second load", "gensim script", "words near"]
        tables = {
            "train": (
                ["", "Count", "Epoch", "In all", *BENCHMARKS],
                train(texts, given.data, folder),
            ),
            "files": (["File", *loading], files(round(200_000 * given.share), folder)),
            "small": (["Command", "Seconds"], small(folder)),
            "senses": (["Word", "Uses", "Senses chosen", "Rand index, told 2"], senses(texts)),
        }
        for part in given.parts:
            print()
            print_table(*tables[part])


if __name__ == "__main__":
    main()
