"""Command-line options made from the library's option groups."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Annotated, Any, get_args, get_type_hints

import typer

Command = Callable[..., None]

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, folders or globs.")]
StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY", help="The study folder.")]
NewStudy = Annotated[Path, typer.Option("-o", "--output", help="The study folder to write.")]
Output = Annotated[
    Path, typer.Option("-o", "--output", help="File to write; its extension picks the format.")
]


def takes(group: type, prefix: str = "") -> Callable[[Command], Command]:
    """Give a command one option per field of ``group``; they arrive in its ``**options``.

    A field is ``Annotated[type, "help"]``. Where Python accepts more than a command line can
    spell, such as a user's own object, a third item gives the command line's type.
    """

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        hints = get_type_hints(group, include_extras=True)
        for field in fields(group):
            if prefix + field.name in signature.parameters:
                continue
            kind, help_text, *spelled = get_args(hints[field.name])
            option: Any = typer.Option(help=help_text)
            parameters.append(
                inspect.Parameter(
                    prefix + field.name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=... if field.default is MISSING else field.default,
                    annotation=Annotated[spelled[0] if spelled else kind, option],
                )
            )
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate
