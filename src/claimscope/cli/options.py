"""Command-line options made from the library's option groups."""

import inspect
from collections.abc import Callable
from functools import wraps
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer

from claimscope.options import Option, options_of, set_signature

Command = Callable[..., None]

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, folders or globs.")]
StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY", help="The study folder.")]
NewStudy = Annotated[Path, typer.Option("-o", "--output", help="The study folder to write.")]
Output = Annotated[
    Path, typer.Option("-o", "--output", help="File to write; its extension picks the format.")
]
MaybeOutput = Annotated[
    Path | None,
    typer.Option("-o", "--output", help="File to write; its extension picks the format."),
]
Table = Annotated[Path | None, typer.Option("-o", "--output", help="Save as a table.")]


def takes(*groups: type, prefix: str = "") -> Callable[[Command], Command]:
    """Give a command a flag for each option of the groups.

    Those that were typed arrive in its ``**options``, so that a study can tell them from defaults.
    """

    def decorate(command: Command) -> Command:
        bare = inspect.unwrap(command)
        named = inspect.signature(bare).parameters

        @wraps(bare)
        def with_typed(_context: typer.Context, **values: Any) -> None:
            sources = {name: _context.get_parameter_source(name) for name in values}
            typed = {
                name for name, source in sources.items() if source and source.name != "DEFAULT"
            }
            bare(**{name: values[name] for name in values if name in named or name in typed})

        earlier = inspect.signature(command).parameters.values()
        own = {p.name: p for p in earlier if p.kind is not p.VAR_KEYWORD}
        flags = {k: _flag(o) for group in groups for k, o in options_of(group, prefix).items()}
        context = Parameter("_context", Parameter.KEYWORD_ONLY, annotation=typer.Context)
        parameters = own | flags | {context.name: context}
        set_signature(with_typed, inspect.Signature(list(parameters.values())))
        return with_typed

    return decorate


def _flag(option: Option) -> Parameter:
    kind = option.command_line_type
    repeats = any(get_origin(part) is list for part in (kind, *get_args(kind)))
    shown: Any = typer.Option(
        *option.flag.names,
        metavar=option.flag.metavar,
        help=option.meaning + " Repeatable." * repeats,
    )
    return option.parameter.replace(annotation=Annotated[kind, shown])
