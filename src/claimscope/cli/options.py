"""Command-line options made from the library's option groups."""

import inspect
from collections.abc import Callable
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
    """Give a command a flag for each option of the groups; they arrive in its ``**options``."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        options = {key: o for group in groups for key, o in options_of(group, prefix).items()}
        set_signature(command, signature.replace(parameters=[*own, *map(_flag, options.values())]))
        return command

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
