"""Embedding and the whole job, as whole processes, beside their peers.

python -m benchmarks.main_job DATA [--only PART ...]
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import claimscope
from benchmarks.harness import PEER_PYTHON, claimscope_command, machine, print_table, run_process
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.windows import windows

REFERENCE = "sentence-transformers"


class Benchmark:
    def __init__(self, options, folder):
        self.options, self.folder = options, folder
        self.posts = pl.read_csv(options.data / "posts/climate_influencers.csv", infer_schema=False)
        self.news = pl.read_csv(options.data / "news/guardian_climate.csv.gz")
        self.distinct = clean(self.posts["text"]).unique(maintain_order=True).shuffle(0)
        self.distinct = self.distinct.filter(self.distinct != "")

    def embed(self, tool, texts):
        """How the process went, and its vectors."""
        source, output = self.folder / "texts.csv", self.folder / "vectors.npy"
        pl.DataFrame({"text": texts}).write_csv(source)
        python = PEER_PYTHON if tool.startswith("ONNX") else sys.executable
        command = [python, "-m", "benchmarks.peers.stock_embedding", tool, source, output]
        if tool == "claimscope":
            command = claimscope_command("embed", source, "-o", output)
        return run_process(command), np.load(output)

    def against_reference(self, name, texts):
        (ours, vectors), (peer, expected) = (
            self.embed(t, texts) for t in ("claimscope", REFERENCE)
        )
        yield row(
            f"`embed`, {len(texts):,} {name}", ours, REFERENCE, peer, cosines(vectors, expected)
        )

    def start(self):
        best = min(run_process(claimscope_command("--help")) for _ in range(5))
        yield ["`--help`", f"{best.seconds:.2f} s", "", "", "", ""]
        yield from self.against_reference("texts", self.distinct.head(10))

    def embedding(self):
        yield from self.against_reference("posts", self.distinct.head(self.options.posts))
        passages = windows(self.news["text"].fill_null("").to_list(), 2)["passage"].unique().sort()
        yield from self.against_reference(
            "news windows", passages.sample(self.options.windows, seed=0)
        )

    def fidelity(self):
        sets = [
            self.options.data / f"clusters/{name}.csv" for name in ("stackoverflow", "banking77")
        ]
        texts = pl.concat(pl.read_csv(path)["text"].sample(500, seed=0) for path in sets)
        yield from self.against_reference("programming and banking questions", texts)
        some = self.distinct.head(200).to_list()
        alone = np.vstack([claimscope.embed([text]) for text in some])
        yield ["200 posts alone and in a batch", *[""] * 4, cosines(alone, claimscope.embed(some))]

    def stock(self):
        texts = self.distinct.tail(self.options.stock)
        ours, _ = self.embed("claimscope", texts)
        runs = {t: self.embed(t, texts) for t in ("ONNX Runtime", "OpenVINO", "ONNX Runtime int8")}
        for tool, (peer, vectors) in runs.items():
            fidelity = f"the peer's: {cosines(vectors, runs['ONNX Runtime'][1])}"
            yield row(f"`embed`, {len(texts):,} posts", ours, tool, peer, fidelity)

    def job(self):
        posts, news = self.folder / "posts.csv", self.folder / "news.csv"
        share, claims = self.options.share, round(200 * self.options.share)
        self.posts.sample(fraction=share, seed=0).write_csv(posts)
        self.news.sample(fraction=share, seed=0).write_csv(news)
        script = [sys.executable, "-m", "benchmarks.peers.plain_script"]
        peer = run_process([*script, posts, news, claims, self.folder / "matches.csv"])
        plain = ["--method", "kmeans", "--claims", claims]
        for name, more in {
            "k-means, `--no-stance`": [*plain, "--no-stance"],
            "defaults": [],
        }.items():
            study = self.folder / f"study{len(more)}"
            command = claimscope_command(
                "run", "--posts", posts, "--news", news, "-o", study, *more
            )
            yield row(
                f"`run`, {name}, {share:.0%} of the data",
                run_process(command),
                "plain script",
                peer,
            )
        again = run_process(claimscope_command("trace", study, "--threshold", 0.65))
        work = next(line for line in again.output.splitlines() if line.startswith("Embedded"))
        yield [f"`trace` at another threshold. {work}", measured(again), "", "", "", ""]
        found = run_process(claimscope_command("search", study, "Coal is getting dearer"))
        yield ["`search`", measured(found), "", "", "", ""]


def measured(process):
    return f"{process.seconds:.1f} s, {process.peak_mb:,.0f} MB"


def row(job, ours, name, peer, fidelity=""):
    return [
        job,
        measured(ours),
        name,
        measured(peer),
        f"{peer.seconds / ours.seconds:.1f}x",
        fidelity,
    ]


def cosines(one, other):
    each = (one * other).sum(axis=1)
    return f"{each.mean():.4f} / {each.min():.4f}"


def main():
    parts = ["start", "embedding", "fidelity", "stock", "job"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--posts", type=int, default=20_000)
    parser.add_argument("--windows", type=int, default=4000)
    parser.add_argument("--stock", type=int, default=3000, help="posts for the stock runtimes")
    parser.add_argument("--share", type=float, default=1, help="share of the data for `run`")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        # Downloads and the once-only preparation of models are left out, for the peers too.
        benchmark = Benchmark(options, Path(folder))
        benchmark.embed("claimscope", ["Warm up"])
        if "stock" in options.only:
            for tool in ("ONNX Runtime", "ONNX Runtime int8"):
                benchmark.embed(tool, ["Warm up"])
        if "job" in options.only:
            claimscope.demo(Path(folder) / "demo")
        print(machine())
        header = ["Job", "claimscope", "Peer", "Peer's", "Speed-up", "Cosine, mean / least"]
        print_table(header, (r for part in options.only for r in getattr(benchmark, part)()))


if __name__ == "__main__":
    main()
