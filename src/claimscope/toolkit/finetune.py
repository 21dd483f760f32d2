"""A sentence encoder fitted to the researcher's own examples."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from claimscope import __version__
from claimscope.corpus.guard import protect
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.encoders.names import BAG_OF_WORDS, DEFAULT_ENCODER
from claimscope.encoders.sentence import model_parts, name_and_revision
from claimscope.errors import ClaimscopeError, import_extra, option
from claimscope.files import writing_folder
from claimscope.nlp.tuning.examples import Examples, Kind, read_examples
from claimscope.nlp.tuning.folder import FORMAT_VERSION, check_free, write_record
from claimscope.nlp.tuning.options import ExampleOptions, TuneInputs, TuneSettings
from claimscope.nlp.tuning.passages import passages_of
from claimscope.nlp.tuning.scores import compare, row_values
from claimscope.nlp.tuning.split import Split, hold_apart, hold_out
from claimscope.options import with_options
from claimscope.progress import log
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import MANIFEST
from claimscope.toolkit.finetune_codes import study_examples
from claimscope.transformer.hub import ModelFiles


@with_options
def finetune(
    pairs: Source,
    output: str | os.PathLike[str],
    *,
    inputs: TuneInputs,
    settings: TuneSettings,
    reading: ExampleOptions,
) -> dict[str, Any]:
    """Train ``encoder`` on pairs, triplets or a study's codes, and save it in a new folder.

    Returns ``finetune.json``, which has the ``scores``.
    """
    folder = Path(output).expanduser()
    protect(folder)
    check_free(folder)
    examples = _read(pairs, reading)
    dev = None if inputs.dev is None else _read(inputs.dev, reading, to_score=True)
    split = _split(examples, dev, settings)
    passages = None
    if inputs.masked_words is not None:
        column = TextOptions(text=inputs.masked_text)
        corpus = read_texts(inputs.masked_words, column, option_prefix="masked_")
        passages = passages_of(corpus["text"], split.held)
    base = _base_model(inputs.encoder, _as_study(pairs))
    for module in ("sentence_transformers", "datasets", "accelerate"):
        import_extra(module, "torch", "Fine-tuning")
    files, adapter = model_parts(base)
    name, revision = name_and_revision(files, adapter)
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "claimscope": __version__,
        "base": {"name": name, "revision": revision},
        "examples": {
            "kind": examples.kind,
            **examples.account,
            "trained": split.train.height,
            "held_out": split.held.height,
            "unseen_in_training": split.unseen,
        },
    }
    with writing_folder(folder) as draft:
        record |= _fit(files, adapter, examples.kind, split, passages, settings, draft)
        write_record(record, draft)
    headline = next(iter(record["scores"].values()), None)
    if headline and headline["after"] <= headline["before"]:
        log.warning("The held-out score did not rise. Keep to %s, or add examples.", name)
    return record


def _fit(
    files: ModelFiles,
    adapter: Path | None,
    kind: Kind,
    split: Split,
    passages: pl.Series | None,
    settings: TuneSettings,
    folder: Path,
) -> dict[str, Any]:
    import torch

    from claimscope.nlp.tuning.masked_words import train_masked_words
    from claimscope.nlp.tuning.model import add_dense, open_model, quiet_libraries, save_model
    from claimscope.nlp.tuning.training import train, vectors_of

    results: dict[str, Any] = {"scores": {}}
    with quiet_libraries():
        torch.manual_seed(settings.seed)
        model = open_model(files, adapter)
        encode = partial(vectors_of, model)
        before = row_values(kind, split.held, encode) if split.held.height else None
        if passages is not None:
            results["masked_words"] = train_masked_words(model, files, passages, settings)
        if settings.dense:
            add_dense(model, settings.dense)
        results["training"] = train(model, kind, split.train, settings)
        save_model(model, folder)
        if before is not None:
            after = row_values(kind, split.held, encode)
            results["scores"] = compare(kind, split.held, before, after)
    return results


def _as_study(source: Source) -> StudyFolder | None:
    if isinstance(source, str | os.PathLike) and Path(source, MANIFEST).expanduser().is_file():
        return StudyFolder(source)
    return None


def _read(source: Source, options: ExampleOptions, *, to_score: bool = False) -> Examples:
    study = _as_study(source)
    if study is None:
        return read_examples(source, options)
    return study_examples(study, options, to_score=to_score)


def _split(examples: Examples, dev: Examples | None, settings: TuneSettings) -> Split:
    if dev is not None and dev.kind != examples.kind:
        raise ClaimscopeError(
            f"The examples are {examples.kind}, but {option('dev')} has {dev.kind}."
        )
    table = examples.table
    if dev is None:
        split = hold_out(table, settings.held_out, settings.seed)
    else:
        split = hold_apart(table, dev.table)
    counts = f"{split.train.height:,} {examples.kind}, and scoring on {split.held.height:,} others"
    log.info("Training on %s.", counts)
    if scale := examples.account.get("scale"):
        log.info("A score of %g becomes a cosine of 0, and %g a cosine of 1.", *scale)
    if lost := table.height - split.train.height - (0 if dev else split.held.height):
        log.warning("Left out %s examples that overlap with the held-out ones.", f"{lost:,}")
    if len(split.unseen) == 1:
        log.warning(
            "Too many examples share texts to hold all of them out, so only the %s text of each "
            "held-out example is sure to be new.",
            split.unseen[0],
        )
    return split


def _base_model(encoder: Any, study: StudyFolder | None) -> str | os.PathLike[str]:
    if encoder is None and study:
        used = study.manifest["encoder"]
        if used["source"] == "shipped":
            return used["name"]
        if used["source"] != "hub":
            raise ClaimscopeError(
                f"This study uses the encoder '{used['name']}'. Name the model to start from with "
                f"{option('encoder')}."
            )
        return f"{used['name']}@{used['revision']}"
    encoder = DEFAULT_ENCODER if encoder is None else encoder
    if not isinstance(encoder, str | os.PathLike) or encoder in BAG_OF_WORDS:
        raise ClaimscopeError("Only a transformer can be fine-tuned. Give its hub name or folder.")
    return encoder
