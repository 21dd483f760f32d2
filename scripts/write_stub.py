"""Write ``claimscope/__init__.pyi``, from which editors and type checkers learn every option.

They cannot see the signatures that ``with_options`` builds at run time, so the stub spells them.
"""

import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator
from inspect import Parameter
from pathlib import Path
from typing import Any, get_args, get_origin

import claimscope
from claimscope.options import type_name

STUB = Path(claimscope.__file__).with_suffix(".pyi")
_HEADER = "# Written by `make stubs`. Do not edit.\n# ruff: noqa\n# fmt: off\n"


def stub_text() -> str:
    public = {name: getattr(claimscope, name) for name in claimscope.__all__}
    # A class with such methods is declared again as a subclass, and so is whatever returns one.
    classes = {
        name: methods
        for name, kind in public.items()
        if inspect.isclass(kind) and (methods := list(filter(_has_options, vars(kind).values())))
    }
    functions = [
        function
        for function in filter(inspect.isfunction, public.values())
        if _has_options(function) or type_name(function.__annotations__["return"]) in classes
    ]
    declared = {*classes, *(function.__name__ for function in functions)}
    imports = {_import(public[name], name) for name in public.keys() - declared}
    imports |= {_import(public[name], f"_{name}") for name in classes}
    for function in (*functions, *(method for methods in classes.values() for method in methods)):
        for kind in _named_types(list(function.__annotations__.values())):
            if kind is not public.get(kind.__name__):
                imports.add(_import(kind))
    blocks = [_HEADER, "\n".join(sorted(imports)) + "\n", "__version__: str\n"]
    for name, methods in classes.items():
        body = "\n".join([_docstring(public[name]), *map(_definition, methods)])
        blocks.append(f"class {name}(_{name}):\n{_indented(body)}")
    return "\n".join([*blocks, *map(_definition, functions)])


def _has_options(member: object) -> bool:
    return inspect.isfunction(member) and hasattr(member, "__signature__")


def _named_types(kind: Any) -> Iterator[Any]:
    """The classes and aliases that an annotation names."""
    if isinstance(kind, list) or get_origin(kind):
        origin = get_origin(kind)
        for part in kind if origin is None else (origin, *get_args(kind)):
            yield from _named_types(part)
    elif hasattr(kind, "__name__") and kind.__module__ != "builtins" and kind.__name__ != "Union":
        yield kind


def _import(kind: Any, alias: str = "") -> str:
    module, name = kind.__module__, kind.__name__
    top = module.partition(".")[0]
    # Other libraries' names come from their public modules, as private ones move.
    for public in (top, f"{top}.typing") if top != "claimscope" else ():
        if public in sys.modules and vars(sys.modules[public]).get(name) is kind:
            module = public
    return f"from {module} import {name}{f' as {alias}' if alias else ''}"


def _definition(function: Callable[..., Any]) -> str:
    signature, lines = inspect.signature(function), []
    for parameter in signature.parameters.values():
        if parameter.kind is Parameter.KEYWORD_ONLY and "*,\n" not in lines:
            lines.append("*,\n")
        line = parameter.name
        if parameter.annotation is not Parameter.empty:
            line += f": {type_name(parameter.annotation)}"
        if parameter.default is not Parameter.empty:
            line += f" = {parameter.default!r}"
        lines.append(f"{line},\n")
    return (
        f"def {function.__name__}(\n{_indented(''.join(lines))}"
        f") -> {type_name(signature.return_annotation)}:\n{_indented(_docstring(function))}"
    )


def _docstring(documented: object) -> str:
    return f'"""{inspect.getdoc(documented)}\n"""\n'


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")


if __name__ == "__main__":
    STUB.write_text(stub_text(), encoding="utf-8", newline="\n")
