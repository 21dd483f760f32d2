"""One-file HTML pages that can run their own script and style, and can request nothing."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from claimscope import __version__, wording
from claimscope.study import schema


def render_page(
    template: str,
    *,
    title: str,
    script: str | None = None,
    stylesheet: str | None = None,
    **context: Any,
) -> str:
    """Fill a template that extends ``base.html``, with files from ``static/`` set inside it."""
    style_text = _static("page.css") + (_static(stylesheet) if stylesheet else "")
    script_text = _static(script) if script else ""
    policy = (
        f"default-src 'none'; style-src {_source(style_text)}; "
        f"script-src {_source(script_text)}; img-src data:; base-uri 'none'; form-action 'none'"
    )
    return (
        _environment()
        .get_template(template)
        .render(context, title=title, style=style_text, script=script_text, policy=policy)
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("claimscope.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("count", "counted", "percent", "decimal", "day", "shortened"):
        environment.filters[name] = getattr(wording, name)
    environment.globals.update(version=__version__, schema=schema)
    return environment


def _static(name: str) -> str:
    return (files("claimscope.reporting") / "static" / name).read_text(encoding="utf-8")


def _source(text: str) -> str:
    """How a Content-Security-Policy names exactly this inline text."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
