"""validation.json, and the correction that the same codes give."""

import json
from typing import Any

import polars as pl

from claimscope.errors import ClaimscopeError
from claimscope.estimates.estimate import ValidationResult
from claimscope.estimates.inputs import TracedNews
from claimscope.study.folder import Draft, StudyFolder, StudyPath
from claimscope.study.schema import ASSIGNMENTS, CODES, VALIDATION, CorrectionRecord
from claimscope.validation.code_log import latest_codes
from claimscope.validation.correction import LEAST_REACH, uncorrected
from claimscope.validation.intrusion import intrusion_record
from claimscope.validation.scoring import CodedMatches
from claimscope.validation.sheets import INTRUSION, MATCHING

_RELIABLE = 0.667
_FEW_CODES = 100
_FEW_SHARED = 20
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


def write_validation(draft: Draft, news: TracedNews | None, unit: str) -> ValidationResult:
    """Score the study as it now is against every code that it has."""
    checked, codes = ValidationResult(), latest_codes(draft) if draft.has(CODES) else None
    if codes is None or codes.is_empty():
        draft.remove(VALIDATION)
        draft.manifest.pop("validation", None)
        return checked
    of_matches, of_claims = (
        codes.filter(pl.col("item").str.starts_with(task.prefix)) for task in (MATCHING, INTRUSION)
    )
    matches = intrusion = None
    if news and of_matches.height:
        coded = CodedMatches(draft, news, of_matches)
        matches, correction = coded.record(), coded.correction(unit)
        checked = ValidationResult(
            correction or uncorrected, notes=_reach_notes(matches, bool(correction))
        )
        if correction:
            checked.correction = {"codes": matches["used"], "pooled": _pooled(matches, unit)}
    if of_claims.height and draft.has(ASSIGNMENTS):
        intrusion = intrusion_record(draft, of_claims)
    coders = codes.group_by(name="coder", kind="kind").len("codes").sort("name", "kind")
    labelled_by = _LABELS.get(frozenset(coders["kind"]), "coder not stated")
    record = {
        "format_version": 1,
        "coders": coders.to_dicts(),
        "labelled_by": labelled_by,
        "matches": matches,
        "intrusion": intrusion,
    }
    record["notes"] = checked.notes + _notes(matches, intrusion)
    record["methods"] = _methods(record, checked.correction)
    text = json.dumps(_rounded(record), indent=2, ensure_ascii=False, allow_nan=False)
    draft.new_file(VALIDATION).write_text(text + "\n", encoding="utf-8")
    draft.manifest["validation"] = {"codes": codes.height, "labelled_by": labelled_by}
    return checked


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 4) if isinstance(value, float) else value


def _pooled(matches: dict[str, Any], unit: str) -> str:
    return (
        f"Corrected shares apply the rates at which {unit} that were flagged, rejected by stance "
        f"or narrowly missed truly agree, from {matches['used']:,} coded passages. The "
        "rates are pooled over all periods, and partly over claims and outlets: each moves away "
        "from the common rate as far as its own codes warrant. Repeats that were not matched and "
        f"have a cosine below {matches['floor']} are not counted."
    )


def _reach_notes(matches: dict[str, Any], corrected: bool) -> list[str]:
    """What has changed since the sample was drawn."""
    notes = []
    if stale := matches["stale"]:
        notes.append(
            f"{stale:,} coded passages are stale: their claim has since been reworded or dropped. "
            "They are kept, and count again if the wording returns."
        )
    if gone := matches["coded"] - stale - matches["used"]:
        notes.append(
            f"{gone:,} coded passages are kept but not used, because their article, window or "
            "claim's vector has changed, or the matcher now reads other passages."
        )
    if matches["reach"] < LEAST_REACH:
        notes.append(
            f"The coded sample could reach only {matches['reach']:.0%} of the present matches. Its "
            "scores describe that part, and the rest has no corrected shares. Run `claimscope "
            "sample` again to cover it; the present codes go on counting."
        )
    elif not corrected:
        notes.append("No agreeing match has been coded yet, so there are no corrected shares.")
    return notes


def _notes(matches: dict[str, Any] | None, intrusion: dict[str, Any] | None) -> list[str]:
    notes = []
    if intrusion and intrusion["stale"]:
        notes.append(f"{intrusion['stale']:,} intrusion items are stale: their posts have moved.")
    if not matches:
        return notes
    if matches["coded"] < matches["drawn"]:
        notes.append(
            f"{matches['coded']:,} of {matches['drawn']:,} drawn passages are coded. The estimates "
            "assume that the others were not left out for being hard."
        )
    if 0 < matches["used"] < _FEW_CODES:
        notes.append(f"With fewer than {_FEW_CODES} coded passages, the intervals are rough.")
    if matches["threshold"] is not None and matches["threshold"] <= matches["floor"]:
        notes.append("Nothing below the threshold was sampled, so recall is overstated.")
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
    if matches := record["matches"]:
        sentences.append(
            f"Matches were checked on {matches['used']:,} claim and passage pairs ({by}), drawn "
            "with known probabilities from the matches and from unmatched passages down to a "
            f"cosine of {matches['floor']}, stratified by score, and coded blind. Precision and "
            "recall are weighted by those probabilities; recall is of the agreeing passages among "
            "those."
        )
    if correction:
        sentences.append(correction["pooled"])
    if intrusion := record["intrusion"]:
        sentences.append(
            f"Claims were checked with {intrusion['coded'] - intrusion['stale']:,} intrusion items "
            f"({by}), each of four posts of a claim and one of another."
        )
    return " ".join(sentences)
