"""MDX's JSX tags, as the HTML that they would make."""

import html
import re

import regex

from seesay.datasets.webpages.document import Document, Written

# Braces are followed only so deep, lest a page full of open ones take quadratic time.
_BRACES = r"\{(?:[^{}]++|" * 6 + r"(?!)" + r")*+\}" * 6
ATTRIBUTE = regex.compile(
    rf"""([\w:@-]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|{_BRACES}|[^\s<>{{}}"']++))?|{_BRACES}"""
)
TAG = regex.compile(
    rf"""\{{\s*/\*(?:(?!\*/|\{{\s*/\*).)*+\*/\s*\}} | <!--(?:(?!-->|<!--).)*+-->
       | (?<!\\|\]\(|\]:\ )  # not an escaped <, nor that of a link's <address>
         <(?P<closing>/?)(?P<tag>[A-Za-z][\w.-]*+)(?=[\s/>])
         (?P<attributes>(?:\s*+(?:{ATTRIBUTE.pattern}))*+) \s*+(?P<closed>/?)>""",
    regex.VERBOSE | regex.DOTALL,
)
_IMPORT = re.compile(r"""^import\s+(\w+)\s+from\s+["']([^"'\n]+)["']""", re.MULTILINE)
_LITERAL = re.compile(r"""(["'`])((?:(?!\1|\$\{).)*+)\1""", re.DOTALL)
_CALL = re.compile(r"(?:require|useBaseUrl|withBase|withPrefix)\((.*)\)", re.DOTALL)
_FIRST_THEME = re.compile(r"\{\s*light\s*:([^,}]*)")
# The components of Next.js, Astro, Gatsby and Docusaurus. No other is known to be an image.
_ELEMENTS = dict.fromkeys(
    ["Image", "Img", "NextImage", "Picture", "StaticImage", "IdealImage", "ThemedImage"], "img"
) | {"Link": "a", "Code": "code", "CodeBlock": "code"}
_ATTRIBUTES = {"img": "src", "sources": "src", "to": "href"}


class Translator:
    def __init__(self, text: str, document: Document) -> None:
        self._imported, self._document = dict(_IMPORT.findall(text)), document

    def add(self, tag: regex.Match[str]) -> None:
        if tag["tag"] is None:  # a comment
            return
        name = _ELEMENTS.get(tag["tag"], tag["tag"])
        if not name[0].islower():
            self._document.add("\ufffc" * len(tag["closed"]))  # it may show text, and name a link
        elif tag["closing"]:
            self._document.add(f"</{name}>")
        else:
            attributes = " ".join(map(self._attribute, ATTRIBUTE.finditer(tag["attributes"])))
            self._document.add_element(name, attributes, Written(tag.start(), "jsx", tag[0]))
            self._document.add(f"</{name}>" * len(tag["closed"]))

    def _attribute(self, found: regex.Match[str]) -> str:
        """An expression of unknown value is written as Vue's `:name="expression"`."""
        name, value = _ATTRIBUTES.get(found[1], found[1]), found[2]
        if name is None:  # {...props}
            return f'v-bind="{html.escape(found[0][1:-1])}"'
        if value is None or not value.startswith("{"):
            return f"{name}={value or 'true'}"
        known = self._value(expression := value[1:-1].strip())
        if known is None:
            return f':{name}="{html.escape(expression)}"'
        return f'{name}="{html.escape(known)}"'

    def _value(self, expression: str) -> str | None:
        if theme := _FIRST_THEME.match(expression):
            expression = theme[1].strip()
        expression = expression.removesuffix(".src").removesuffix(".default")
        if call := _CALL.fullmatch(expression):
            expression = call[1].strip()
        if literal := _LITERAL.fullmatch(expression):
            is_from_root = call and not call[0].startswith("require")
            return f"/{literal[2].lstrip('/')}" if is_from_root else literal[2]
        is_plain = expression in ("true", "false") or expression.isdecimal()
        return expression if is_plain else self._imported.get(expression)
