"""The samples that a study has drawn, and the bands that each one drew from."""

import json

import numpy as np
import polars as pl

from claimscope.errors import ClaimscopeError
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import DRAWN_ITEMS, DRAWS, DrawRecord, draw_frame
from claimscope.validation.population import Population
from claimscope.validation.priority_sampling import UNREACHED, Bands, bands_of


def read_coding(study: StudyFolder, name: str) -> pl.DataFrame:
    try:
        return pl.read_parquet(study.file(name), glob=False)
    except (FileNotFoundError, pl.exceptions.PolarsError) as error:
        raise _damaged(study, name) from error


def append_coding(draft: Draft, name: str, rows: pl.DataFrame) -> None:
    earlier = [read_coding(draft, name)] if draft.has(name) else []
    pl.concat([*earlier, rows], how="diagonal_relaxed").write_parquet(draft.new_file(name))


def read_draws(study: StudyFolder) -> list[DrawRecord]:
    if not study.has(DRAWN_ITEMS):
        return []
    try:
        return list(json.loads(study.file(DRAWS).read_text(encoding="utf-8"))["draws"])
    except (FileNotFoundError, ValueError, KeyError) as error:
        raise _damaged(study, DRAWS) from error


def _damaged(study: StudyFolder, name: str) -> ClaimscopeError:
    return ClaimscopeError(f"{study.path / name} is missing or damaged. Restore it from a copy.")


def record_draw(
    draft: Draft, draws: list[DrawRecord], articles: pl.Series, bands: list[Bands]
) -> None:
    """Add the last of ``draws``, with the bands of each of its statements."""
    text = json.dumps({"format_version": 2, "draws": draws}, indent=2, ensure_ascii=False)
    draft.new_file(DRAWS).write_text(text + "\n", encoding="utf-8")
    frame = pl.DataFrame([articles, *(pl.Series(str(n), each) for n, each in enumerate(bands))])
    frame.write_parquet(draft.new_file(draw_frame(draws[-1]["draw"])))


def stance_fingerprint(study: StudyFolder) -> str | None:
    model = study.manifest.get("stance_model")
    return model["fingerprint"] if model else None


def latest_bands(population: Population, draws: list[DrawRecord]) -> dict[str, Bands]:
    """For each statement, today's texts in the bands of the last of ``draws`` that covered it."""
    found: dict[str, Bands] = {}
    wanted, texts = set(population.claims["statement"]), population.texts.select("article")
    for record in reversed(draws):
        if not (missing := (wanted - set(found)) & set(record["statements"])):
            continue
        frame = read_coding(population.study, draw_frame(record["draw"]))
        if not record["whole_corpus"]:
            found |= {name: _within_reach(frame.filter(statement=name), texts) for name in missing}
            continue
        frame = texts.join(frame, on="article", how="left", maintain_order="left")
        for number, statement in enumerate(record["statements"]):
            if statement in missing:
                found[statement] = frame[str(number)].fill_null(UNREACHED).to_numpy()
    return {name: found[name] for name in population.claims["statement"] if name in found}


def _within_reach(reached: pl.DataFrame, texts: pl.DataFrame) -> Bands:
    """An older version drew from matches and near misses only, which a migration has listed."""
    reached = texts.with_row_index("text").join(reached, on="article").sort("text")
    bands = np.full(texts.height, UNREACHED, np.uint8)
    bands[reached["text"].to_numpy()] = bands_of(
        reached["score"].to_numpy(), reached["flagged"].to_numpy()
    )
    return bands
