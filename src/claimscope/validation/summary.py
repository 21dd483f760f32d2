"""validation.json, and the correction that the same codes give."""

import json
from typing import Any

import polars as pl

from claimscope.errors import ClaimscopeError
from claimscope.estimates.estimate import ValidationResult
from claimscope.estimates.tally import Tally
from claimscope.study.folder import Draft, StudyFolder, StudyPath
from claimscope.study.schema import ASSIGNMENTS, CODES, VALIDATION, CorpusName, CorrectionRecord
from claimscope.validation.code_log import latest_codes
from claimscope.validation.coders import UNSTATED, known_coders
from claimscope.validation.correction import LEAST_REACH, uncorrected
from claimscope.validation.intrusion import intrusion_record
from claimscope.validation.population import population_of
from claimscope.validation.scoring import FEWEST_TO_CORRECT, CodedMatches
from claimscope.validation.sheets import INTRUSION, MATCHING
from claimscope.wording import named_claims

_RELIABLE = 0.667
_FEW_CODES = 100
_FEW_SHARED = 20
_POOLED = (
    "For corrected shares, a coded text counts as it was coded, and any other at the rate found "
    "for its claim and band of scores. The rates come from a hierarchical logistic model, which "
    "pools them over all periods, and partly over claims and groups."
)
_LABELS = {
    frozenset({"model"}): "model-labelled",
    frozenset({"human"}): "coded by people",
    frozenset({"human", "model"}): "coded by people and models",
    frozenset({"model", "unstated"}): "partly model-labelled",
    frozenset({"human", "model", "unstated"}): "partly model-labelled",
}


def read_validation(study: StudyPath) -> dict[str, Any] | None:
    study = study if isinstance(study, StudyFolder) else StudyFolder(study)
    if not study.has(VALIDATION):
        return None
    try:
        return dict(json.loads(study.file(VALIDATION).read_text(encoding="utf-8")))
    except ValueError as error:
        raise ClaimscopeError(
            f"{study.file(VALIDATION)} is damaged. Run `claimscope estimate` to write it again."
        ) from error


def write_validation(draft: Draft, tallies: dict[CorpusName, Tally]) -> ValidationResult:
    """Score the study as it now is against every code that it has."""
    checked, codes = ValidationResult(), latest_codes(draft) if draft.has(CODES) else None
    if codes is None or codes.is_empty():
        draft.remove(VALIDATION)
        draft.manifest.pop("validation", None)
        return checked
    of_matches, of_claims = (
        codes.filter(pl.col("item").str.starts_with(task.prefix)) for task in (MATCHING, INTRUSION)
    )
    scores: dict[CorpusName, dict[str, Any]] = {}
    whole: dict[str, list[int]] = {}
    notes, intrusion = [], None
    for corpus, tally in tallies.items() if of_matches.height else ():
        population = population_of(draft, corpus)
        if population is None or (coded := CodedMatches(population, of_matches)).coded.is_empty():
            continue
        own = of_matches.join(coded.items, on="item", how="semi")
        who = {"coders": known_coders(own), "labelled_by": _labelled_by(own)}
        scores[corpus] = coded.record() | who
        checked.correct[corpus] = uncorrected
        if coded.can_correct:
            checked.correct[corpus] = correction = coded.correction(tally)
            if claim_ids := scores[corpus]["whole_corpus_claims"]:
                whole[corpus], checked.correct_whole[corpus] = claim_ids, correction.of_whole_corpus
        named = "Posts: " * (corpus == "posts")
        checked.notes += [named + note for note in _reach_notes(scores[corpus], len(tally.claims))]
        if redefined := coded.redefined:
            checked.notes.append(
                f"{named}Coders of {named_claims(redefined)} were not shown the wordings and "
                "narrower claims that count now, so the report gives the matcher's own counts. Run "
                "`claimscope sample` again; if a claim's meaning has changed, reword it first."
            )
        notes += [named + note for note in _coding_notes(scores[corpus]) if note not in notes]
    if used := sum(s["used"] for s in scores.values() if s["used"] >= FEWEST_TO_CORRECT):
        checked.correction = {"codes": used, "pooled": _POOLED, "whole_corpus_claims": whole}
    if of_claims.height and draft.has(ASSIGNMENTS):
        intrusion = intrusion_record(draft, of_claims)
    coders = codes.group_by(name="coder", kind="kind").len("codes").sort("name", "kind")
    labelled_by = _labelled_by(codes)
    record = {
        "format_version": 1,
        "coders": coders.to_dicts(),
        "labelled_by": labelled_by,
        "matches": scores.get("news"),
        "posts": scores.get("posts"),
        "intrusion": intrusion,
    }
    if codes.filter((pl.col("kind") != UNSTATED).any().over("item"), kind=UNSTATED).height:
        notes.append(
            "Some codes of no stated kind vote as people's. Say which they are "
            "with `claimscope validate --coder NAME --coder-kind human`, or `model`."
        )
    if intrusion and intrusion["stale"]:
        notes.append(f"{intrusion['stale']:,} intrusion items are stale: their posts have moved.")
    record["notes"] = checked.notes + notes
    record["methods"] = _methods(record, checked.correction)
    text = json.dumps(_rounded(record), indent=2, ensure_ascii=False, allow_nan=False)
    draft.new_file(VALIDATION).write_text(text + "\n", encoding="utf-8")
    draft.manifest["validation"] = {"codes": codes.height, "labelled_by": labelled_by}
    return checked


def _labelled_by(codes: pl.DataFrame) -> str:
    return _LABELS.get(frozenset(codes["kind"]), "coder not stated")


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 4) if isinstance(value, float) else value


def _reach_notes(matches: dict[str, Any], claims: int) -> list[str]:
    """What the sample leaves out."""
    notes = []
    if stale := matches["stale"]:
        notes.append(
            f"{stale:,} coded passages are stale: their claim has since been changed or dropped. "
            "They are kept, and count again once the wording that was coded is matched."
        )
    if gone := matches["coded"] - stale - matches["used"]:
        notes.append(
            f"{gone:,} coded passages are kept but not used, because their text has left the study."
        )
    if not matches["whole_corpus"]:
        covered = matches["whole_corpus_claims"]
        which = f"the codes of all but {named_claims(covered)}" if covered else "these codes"
        notes.append(
            f"An older version drew {which}, from matches and cosines above {matches['floor']} "
            "only. Their recall and corrected shares leave out all other repeats. Run `claimscope "
            "sample` again to cover the whole corpus; the present codes go on counting."
        )
    if matches["reach"] < LEAST_REACH:
        notes.append(
            f"The coded sample could reach only {matches['reach']:.0%} of the present matches. Its "
            "scores describe that part, and the rest has no corrected shares. Run `claimscope "
            "sample` again to cover it; the present codes go on counting."
        )
    if matches["used"] < FEWEST_TO_CORRECT:
        notes.append(f"Recall and corrected shares need at least {FEWEST_TO_CORRECT} codes.")
    elif len(matches["claims"]) < claims:
        notes.append(
            f"The coded sample covers {len(matches['claims']):,} of the {claims:,} claims. The "
            "scores describe those, and the others have no corrected shares."
        )
    return notes


def _coding_notes(matches: dict[str, Any]) -> list[str]:
    notes = []
    if matches["coded"] < matches["drawn"]:
        notes.append(
            f"{matches['coded']:,} of {matches['drawn']:,} drawn passages are coded. The estimates "
            "assume that the others were not left out for being hard."
        )
    if 0 < matches["used"] < _FEW_CODES:
        notes.append(f"With fewer than {_FEW_CODES} coded passages, the intervals are rough.")
    if (alpha := matches["alpha"]) is None:
        notes.append("Agreement between coders is unknown: it needs items that two have coded.")
    elif alpha["estimate"] < _RELIABLE:
        notes.append(
            f"The coders' alpha is below {_RELIABLE}, the usual least for drawing conclusions. "
            "Every score here treats their codes as true."
        )
    elif alpha["estimate"] == 1 and alpha["items"] >= _FEW_SHARED:
        notes.append(
            "The coders never differ. If one sheet was read under two names, take one back with "
            "`claimscope validate --withdraw`."
        )
    return notes


def _methods(record: dict[str, Any], correction: CorrectionRecord | None) -> str:
    sentences, by = [], record["labelled_by"]
    for name, matches in (("news", record["matches"]), ("posts", record["posts"])):
        if not matches:
            continue
        frame = "the whole corpus"
        if not matches["whole_corpus"]:
            frame = (
                f"at least the matches and other passages down to a cosine of {matches['floor']}"
            )
        sentences.append(
            f"Matches in the {name} were checked on {matches['used']:,} claim and passage pairs "
            f"({matches['labelled_by']}), drawn with known probabilities from {frame}."
        )
    if sentences:
        sentences.append(
            "The pairs were stratified by claim and score, and coded blind. Precision is weighted "
            "by their probabilities, and recall is of all the agreeing texts that could be drawn."
        )
    if correction:
        sentences.append(correction["pooled"])
    if intrusion := record["intrusion"]:
        sentences.append(
            f"Claims were checked with {intrusion['coded'] - intrusion['stale']:,} intrusion items "
            f"({by}), each of four posts of a claim and one of another."
        )
    return " ".join(sentences)
