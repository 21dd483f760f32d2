"""Keyword options shared by the Python functions and the command line.

A group of options is a frozen dataclass whose fields are ``Annotated[type, "meaning"]``. Where
Python accepts more than a command line can spell, a further item gives the command line's type;
a ``Flag`` changes the spelling. A group's module imports nothing heavy, because ``--help`` loads
it: heavy types go behind a ``type`` alias and a ``lazy`` import.
"""

import inspect
import os
import re
import textwrap
from annotationlib import Format, ForwardRef, type_repr
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from difflib import get_close_matches
from functools import wraps
from inspect import Parameter
from typing import Annotated, Any, SupportsIndex, get_args, get_origin, get_type_hints

from claimscope.errors import ClaimscopeError, option, prefixing_options

type File = str | os.PathLike[str]

_OUTPUTS = ("output", "similarity")
# The types whose strings may stand for a folder or a glob, where others' are words.
_PLACES = re.compile(r"Source|File|Lists|Treebank|StudyPath")
_inputs = ContextVar[tuple[tuple[object, bool], ...]]("inputs", default=())


@dataclass(frozen=True)
class Flag:
    """How the command line shows an option, where its keyword does not say it all."""

    names: tuple[str, ...] = ()
    metavar: str | None = None


@dataclass(frozen=True)
class Option:
    """One field of a group, as the keyword of a function."""

    parameter: Parameter
    meaning: str
    command_line_type: Any
    flag: Flag


@dataclass(frozen=True)
class Given[Group]:
    """Only those options of a group that the caller named, for a step that remembers the rest."""

    group: type[Group]
    prefix: str = ""
    values: Mapping[str, Any] = field(default_factory=dict)

    def build(self, values: Mapping[str, Any]) -> Group:
        with prefixing_options(self.prefix):
            return self.group(**values)


def running_inputs() -> tuple[tuple[object, bool], ...]:
    """The running public function's arguments but its outputs, and if each may name a folder."""
    return _inputs.get()


def options_of(group: type, prefix: str = "") -> dict[str, Option]:
    """The group's options, by keyword."""
    hints, options = get_type_hints(group, include_extras=True), {}
    for each in fields(group):
        kind, meaning, *more = get_args(hints[each.name])
        default = Parameter.empty if each.default is MISSING else each.default
        options[prefix + each.name] = Option(
            Parameter(prefix + each.name, Parameter.KEYWORD_ONLY, default=default, annotation=kind),
            meaning,
            next((item for item in more if not isinstance(item, Flag)), kind),
            next((item for item in more if isinstance(item, Flag)), Flag()),
        )
    return options


def with_options[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    """Replace each keyword-only parameter that is a group by that group's options.

    ``Annotated[Group, "posts_"]`` puts a prefix on the keywords, and ``Given[Group]`` leaves out
    the defaults. Groups that share a keyword all get its value. The signature and docstring show
    every option, and ``make stubs`` copies them to ``__init__.pyi`` for editors and type checkers.
    """
    declared = inspect.signature(function, annotation_format=Format.FORWARDREF)
    groups = {name: group for name, p in declared.parameters.items() if (group := _group_in(p))}
    options = {key: o for group in groups.values() for key, o in options_of(*group[:2]).items()}
    own = [parameter for name, parameter in declared.parameters.items() if name not in groups]
    returned = declared.return_annotation  # A method's own class does not exist yet.
    signature = inspect.Signature(
        [*own, *(each.parameter for each in options.values())],
        return_annotation=returned.__forward_arg__
        if isinstance(returned, ForwardRef)
        else returned,
    )

    @wraps(function)
    def with_keywords(*arguments: Any, **keywords: Any) -> Result:
        _refuse_unknown(keywords, signature.parameters)
        inputs = tuple(
            (value, bool(_PLACES.search(type_name(signature.parameters[name].annotation))))
            for name, value in signature.bind(*arguments, **keywords).arguments.items()
            if name not in _OUTPUTS
        )
        built = {name: _build(*group, keywords) for name, group in groups.items()}
        others = {name: value for name, value in keywords.items() if name not in options}
        with _inputs.set(inputs):
            return function(*arguments, **others, **built)

    set_signature(with_keywords, signature)
    listed = "\n".join(map(_described, options.values()))
    with_keywords.__doc__ = f"{inspect.getdoc(function)}\n\nParameters\n----------\n{listed}"
    return with_keywords


def set_signature(function: Callable[..., object], signature: inspect.Signature) -> None:
    function.__signature__ = signature  # type: ignore[attr-defined]
    annotations = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    annotations["return"] = signature.return_annotation
    function.__annotations__ = {
        name: kind for name, kind in annotations.items() if kind is not Parameter.empty
    }


def type_name(kind: object) -> str:
    """A type as source code has it, without the names of modules."""
    name = kind if isinstance(kind, str) else type_repr(kind)
    return re.sub(r"\b(?:[A-Za-z_]\w*\.)+(?=[A-Za-z_])", "", name)


def _group_in(parameter: Parameter) -> tuple[type, str, bool] | None:
    """The group, its prefix, and whether only what was given is wanted."""
    kind = parameter.annotation
    kind, prefix = get_args(kind) if get_origin(kind) is Annotated else (kind, "")
    only_given = get_origin(kind) is Given
    group = get_args(kind)[0] if only_given else kind
    is_group = parameter.kind is Parameter.KEYWORD_ONLY and is_dataclass(group)
    return (group, prefix, only_given) if is_group else None


def _build(group: type, prefix: str, only_given: bool, keywords: Mapping[str, Any]) -> object:
    names = (each.name for each in fields(group) if prefix + each.name in keywords)
    given: Given[object] = Given(group, prefix, {name: keywords[prefix + name] for name in names})
    return given if only_given else given.build(given.values)


def _refuse_unknown(keywords: Iterable[str], known: Mapping[str, Parameter]) -> None:
    for name in keywords:
        if name not in known:
            near = get_close_matches(name, known, 1)
            hint = f" Did you mean '{near[0]}'?" if near else ""
            raise ClaimscopeError(f"There is no option '{name}'.{hint}")


def _described(described: Option) -> str:
    parameter = described.parameter
    default = (
        "required" if parameter.default is Parameter.empty else f"default {parameter.default!r}"
    )
    meaning = textwrap.indent(textwrap.fill(described.meaning, 84), "    ")
    return f"{parameter.name} : {type_name(parameter.annotation)}, {default}\n{meaning}"


def check_choices(group: object, **choices: Any) -> None:
    """Each of these options has its default, or one of the values of its ``Literal``."""
    for name, literal in choices.items():
        value, allowed = getattr(group, name), get_args(literal)
        if value not in (*allowed, getattr(type(group), name)):
            raise ClaimscopeError(f"{option(name)} is one of {', '.join(allowed)}, not '{value}'.")


def settle_stages(
    group: object,
    stages: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]],
    spellings: dict[str, str],
) -> None:
    """Give each swappable stage of a frozen group its standard name, or keep a user's object.

    ``stages`` has the names of each, the default first, and the methods that an object may have.
    """
    for name, (choices, methods) in stages.items():
        value = getattr(group, name)
        if value is None or isinstance(value, str):
            spelled = "".join(filter(str.isalnum, (choices[0] if value is None else value).lower()))
            if (spelled := spellings.get(spelled, spelled)) in choices:
                object.__setattr__(group, name, spelled)
                continue
        elif any(hasattr(value, method) for method in methods):
            continue
        raise ClaimscopeError(
            f"{option(name)} cannot be {recorded_value(value)!r}. "
            f"Choose from {', '.join(choices)}, or in Python pass an object with {methods[0]}()."
        )


def check_whole_numbers(group: object, **least: int) -> None:
    for name, smallest in least.items():
        value = getattr(group, name)
        if value is not None and (not isinstance(value, SupportsIndex) or int(value) < smallest):
            raise ClaimscopeError(
                f"{option(name)} must be a whole number from {smallest}, not {value!r}."
            )


def recorded_value(value: Any) -> Any:
    """An option as JSON can hold it: a user's own object goes by its name."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, SupportsIndex):
        return int(value)
    return getattr(value, "__name__", type(value).__name__)
