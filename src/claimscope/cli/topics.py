"""The ``topics`` command."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, takes
from claimscope.cli.terminal import printable
from claimscope.corpus.options import ReadOptions
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.terms.options import TrimOptions
from claimscope.nlp.topics.options import TopicSettings, TopicTermOptions
lazy from claimscope.toolkit.topics_model import check_folder

Folder = Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")]
Number = Annotated[
    str | None,
    typer.Option("-k", metavar="K", help="Number of topics, or several to compare: 10,20,40."),
]
Saved = Annotated[
    Path | None, typer.Option(help="Apply the topics saved in this folder, and fit none.")
]


@takes(TopicSettings, TopicTermOptions, TrimOptions, ReadOptions)
def topics(
    files: Files, output: Folder, k: Number = None, model: Saved = None, **options: Any
) -> None:
    """Fit a topic model (LDA or LSA), with tables and a page to browse."""
    if model is None:
        if k is None:
            raise ClaimscopeError("Give -k, the number of topics, or --model to apply saved ones.")
        fitted = claimscope.fit_topics(files, k, output, **options)
    else:
        tokenizer, period = options.pop("tokenizer", None), options.pop("period", None)
        _drop_fitting_options(options, k)
        check_folder(output, files, model, options.get("aliases"))
        fitted = claimscope.load_topics(model, tokenizer).infer(files, period, **options)
        fitted.save(output)
    for line in repr(fitted).splitlines():
        typer.echo(printable(line))
    typer.echo(f"Page: {output / 'topics.html'}")


def _drop_fitting_options(options: dict[str, Any], k: str | None) -> None:
    changed = ["-k"] if k else []
    for field in (*fields(TopicSettings), *fields(TopicTermOptions), *fields(TrimOptions)):
        if str(options.pop(field.name, field.default)) != str(field.default):
            changed.append(option(field.name))
    if changed:
        raise ClaimscopeError(
            f"{changed[0]} is for fitting topics; --model keeps its own settings."
        )
