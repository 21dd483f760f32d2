"""Random sequences of what a researcher does, against a plain record of what they have done."""

import random
import shutil
from contextlib import suppress
from itertools import count

import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from tests.codebook.spreadsheet import Spreadsheet
from tests.planted import SUBJECTS, WordEncoder, WordStance
from tests.study.faults import Killed, held_open, killed_at_move

# Each sequence is these steps, shuffled. Hypothesis would spend so few runs on a few of them.
STEPS = [
    *[("save_the_sheet", edit) for edit in ("note", "note", "statement", "add", "drop")],
    *[("edit_by_command", edit) for edit in ("reword", "add", "drop", "merge", "restore")],
    *[("open_the_sheet",), ("discover",), ("add_a_month",), ("trace",), ("teach",)],
    ("choose_settings",),
    *[("sample_and_validate",), ("be_killed_in_a_commit",), ("meet_a_locked_file",)],
]
CHECKS = ["every_edit_and_id_stands", "every_code_is_kept", "the_tables_agree", "settings_stay"]
WORDS = [f"{first} {second}" for words in SUBJECTS.values() for first in words.split()
         for second in words.split() if first != second]  # fmt: skip


def texts(month):
    """Each month brings one more subject."""
    rows = [
        (f"{month}-{subject}{n}", f"2021-{month:02}-15", f"{words.capitalize()} w{month}x{n}.")
        for subject, words in list(SUBJECTS.items())[: month + 2]
        for n in range(8)
    ]
    return pl.DataFrame(rows, ["id", "date", "text"], orient="row")


class Researcher:
    def __init__(self, path, seed):
        self.path, self.random = path, random.Random(seed)
        self.fresh_words, self.numbers = iter(self.random.sample(WORDS, 20)), count()
        self.months, self.news, self.cutoff, self.period = [1], [3], 0.3, "auto"
        self.statements = self.claims()  # Of every claim that there has been.
        self.live, self.notes = set(self.statements), {}
        self.taught, self.coded = set(), {}
        self.open_the_sheet()
        self.saved = []  # Edits in the file that no command has applied yet.

    @property
    def study(self):
        return claimscope.Study(self.path)

    def claims(self, column="statement"):
        table = self.study.claims
        return dict(table.select("claim_id", column).rows()) if column in table.columns else {}

    def record(self, action, claim_id, text=None):
        if action == "add":
            (claim_id,) = (k for k, words in self.claims().items() if words == text)
            assert claim_id not in self.statements
            self.live.add(claim_id)
        if action in ("add", "statement"):
            self.statements[claim_id] = text
        elif action == "note":
            self.notes[claim_id] = text
        else:
            self.live.discard(claim_id)

    def take_saved(self):
        """What every command that applies the spreadsheet does first."""
        while self.saved:
            self.record(*self.saved.pop(0))

    def apply(self):
        with claimscope.edit_codebook(self.path):
            pass
        self.take_saved()

    def open_the_sheet(self):
        self.sheet = Spreadsheet(self.path)

    def save_the_sheet(self, action):
        """However old it is by now."""
        ids = [int(row["claim_id"]) for row in self.sheet.rows if row.get("claim_id")]
        claim_id, text = self.random.choice(ids), next(self.fresh_words)
        if action == "add":
            self.sheet.add(text)
        elif action != "drop":
            self.sheet[claim_id][action] = text
        elif len(self.live & set(ids)) > 2:
            self.sheet.delete(claim_id)
        else:
            return
        self.sheet.save()
        self.saved.append((action, claim_id, text))

    def edit_by_command(self, action):
        if self.saved:
            self.apply()
        claim_id, other = self.random.sample(sorted(self.live), 2)
        text, gone = next(self.fresh_words), self.statements.keys() - self.live
        with claimscope.edit_codebook(self.path) as codebook:
            if action == "reword":
                codebook.reword(claim_id, text)
                self.record("statement", claim_id, text)
            elif action == "restore" and gone:
                codebook.restore(min(gone))
                self.live.add(min(gone))
            elif action == "drop" and len(self.live) > 2:
                codebook.drop(claim_id)
                self.record("drop", claim_id)
            elif action == "merge" and len(self.live) > 2:
                codebook.merge(other, claim_id)
                self.record("drop", claim_id)
            else:
                codebook.add(text)
                self.saved.append(("add", None, text))
        self.take_saved()

    def choose_settings(self):
        self.cutoff, self.period = self.random.choice([0.4, 0.5]), "week"
        claimscope.trace(self.path, cutoff=self.cutoff, period=self.period)
        self.take_saved()

    def add_a_month(self):
        self.news.append(4)
        claimscope.trace(self.path, texts(4), add=True)
        self.discover(add=True)

    def discover(self, add=False):
        self.months.append(len(self.months) + 1)
        named = pl.concat(map(texts, self.months[-1:] if add else self.months))
        claimscope.discover(named, self.path, encoder=WordEncoder(), add=add)
        self.take_saved()
        found = {k: words for k, words in self.claims().items() if k not in self.statements}
        assert not set(found.values()) & set(self.statements.values())
        self.statements |= found
        self.live |= found.keys()

    def trace(self):
        traced = claimscope.trace(self.path)
        self.take_saved()
        assert set(traced.matches["claim_id"]) <= self.live

    def drawn(self, **options):
        self.trace()
        path = self.path.parent / f"sheet-{next(self.numbers)}.csv"
        claimscope.sample(self.path, 3, path, **options)
        return pl.read_csv(path).with_columns(code=pl.lit("neither"))

    def teach(self):
        sheet = self.drawn(teach=True)
        claimscope.teach(self.path, sheet)
        self.taught |= set(sheet.select("claim", "passage").rows())

    def sample_and_validate(self):
        sheet = self.drawn()
        self.coded |= dict(sheet.select("item", "claim").rows())
        scores = claimscope.validate(self.path, sheet, coder="Ana", coder_kind="model")["matches"]
        current = {self.statements[claim_id] for claim_id in self.live}
        assert scores["used"] == sum(claim in current for claim in self.coded.values())

    def be_killed_in_a_commit(self):
        self.saved.append(("add", None, text := next(self.fresh_words)))
        with (
            suppress(Killed),
            killed_at_move(self.path, self.random.randrange(12)),
            claimscope.edit_codebook(self.path) as codebook,
        ):
            codebook.add(text)
        committed, self.saved = self.saved, []
        self.save_the_sheet("note")  # Before any command has finished the commit.
        for edit in committed:
            self.record(*edit)

    def meet_a_locked_file(self):
        with held_open(self.path / (name := self.random.choice(["claims.csv", "trends.csv"]))):
            with pytest.raises(ClaimscopeError, match=name):
                self.apply()
            self.every_edit_and_id_stands()

    def every_edit_and_id_stands(self):
        assert self.claims() == {claim_id: self.statements[claim_id] for claim_id in self.live}
        notes = self.claims("note")
        assert all(self.notes[k] in notes[k] for k in self.live & self.notes.keys())

    def every_code_is_kept(self):
        if self.taught:
            log = pl.read_csv(self.path / "teaching/codes.csv")
            assert set(log.select("claim", "passage").rows()) == self.taught
        if self.coded:
            assert set(pl.read_csv(self.path / "coding/codes.csv")["item"]) == set(self.coded)

    def settings_stay(self):
        manifest = self.study.manifest
        assert manifest["trace"]["settings"]["cutoff"] == self.cutoff
        assert manifest["estimates"]["settings"]["period"] == self.period
        assert "speaker" not in self.study.matches.columns

    def the_tables_agree(self):
        study = self.study
        assert study.articles["id"].equals(pl.concat(map(texts, self.news))["id"])
        assert study.assignments["id"].equals(pl.concat(map(texts, self.months))["id"])
        made = study.post_matches.filter(stance="agree").group_by("claim_id").len()
        trends = study.trends.filter(pl.col("agree") > 0, corpus="posts", group="(all)")
        counted = trends.filter(period="(all)").select("claim_id", "agree")
        sizes = {claim_id: size for claim_id, size in self.claims("size").items() if size}
        assert sizes == dict(made.rows()) == dict(counted.rows())
        assert set(study.assignments["claim_id"].drop_nulls()) <= self.live


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    path = tmp_path_factory.mktemp("first")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("claimscope.matching.stance.load_stance_model", lambda _: WordStance())
        claimscope.discover(texts(1), path, encoder=WordEncoder())
        yield claimscope.trace(path, texts(3), speakers=False).path


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_loses_work(first, tmp_path, seed):
    researcher = Researcher(shutil.copytree(first, tmp_path / "study"), seed)
    for step, *arguments in [*researcher.random.sample(STEPS, len(STEPS)), ("apply",)]:
        print(step, *arguments)
        getattr(researcher, step)(*arguments)
        for check in CHECKS:
            getattr(researcher, check)()
