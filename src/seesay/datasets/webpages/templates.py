"""What a site's source leaves for its generator or a script to fill in."""

import re
from collections.abc import Mapping

_EXPRESSION = re.compile(r"\{[{%]|<[%?]|\$\{")  # Liquid, Jinja, Go; ERB, EJS, PHP; JavaScript
_TEMPLATE_FOLDER = re.compile(r"(^|/)_?(includes|layouts|overrides|partials|templates)/")
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*[\r\n]")
# The ways to write "this path from the site's root" in Jekyll, Eleventy and Hugo.
_ROOT = re.compile(r"^(?:\{\{-?\s*\.?site\.(?:base_?url|url)\s*-?\}\})+/?", re.IGNORECASE)
_FILTERED = re.compile(
    r"""\{\{\s*["']/?([^"'{}]+)["']\s*\|\s*(?:(?:relative_|absolute_|rel|abs)?url)\s*\}\}""",
    re.IGNORECASE,
)
_BINDINGS = (":{}", "v-bind:{}", "x-bind:{}", "[{}]", "[attr.{}]", "th:{}")  # Vue, Angular...


def is_template(name: str, text: str) -> bool:
    """In any other page, `{{ alt }}` was left unfilled, and visitors hear it."""
    return bool(_TEMPLATE_FOLDER.search(name) or _FRONT_MATTER.match(text))


def has_expression(value: str) -> bool:
    return _EXPRESSION.search(value) is not None


def filled_in(address: str) -> str:
    return _FILTERED.sub(r"/\1", _ROOT.sub("/", address))


def bound(attributes: Mapping[str, str], *names: str) -> str | None:
    """The expression that will set one of these attributes, or that may set any."""
    for name in [form.format(name) for name in names for form in _BINDINGS] + ["v-bind"]:
        if name in attributes:
            return f"{{{attributes[name]}}}"
    return next(filter(has_expression, attributes), None)
