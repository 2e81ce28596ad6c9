"""A workbook less some rows, made by editing its XML (ECMA-376, part 1, section 18).

openpyxl would lose charts and the values of formulas on saving, and moves no reference when it
deletes a row.
"""

import re
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from html import escape, unescape
from pathlib import Path

from seesay.errors import InputError

# By sheet and row number: None for a row that goes, or new text by column, counted from 0.
SheetEdits = Mapping[int, Mapping[int, str | None] | None]
_AREA = r"(\$?[A-Z]{1,3}\$?)(\d+)(?::(\$?[A-Z]{1,3}\$?)(\d+))?"
_IN_FORMULA = re.compile(
    rf""""[^"]*"|(?<![\w.$\]])(?:('(?:[^']|'')+'|[\w.]+)!)?({_AREA})(?![\w(!])"""
)
_ANCHORED = "hyperlink|mergeCell|comment|threadedComment|dataValidation|conditionalFormatting"


def _elements(names: str) -> re.Pattern[str]:
    """Its groups are the tag with any prefix, the attributes and the content."""
    return re.compile(rf"<((?:\w+:)?(?:{names}))(\s[^>]*?)?(?:/>|>(.*?)</\1>)", re.DOTALL)


_ROW, _CELL, _FORMULA, _SHARED = map(_elements, ("row", "c", "f|formula[12]?|definedName", "si"))


def _attribute(attributes: str | None, name: str) -> str:
    found = re.search(rf"""\s{name}=(["'])(.*?)\1""", attributes or "")
    return found[2] if found else ""


def _element(tag: str, attributes: str | None, content: str | None) -> str:
    return f"<{tag}{attributes or ''}" + (f">{content}</{tag}>" if content else "/>")


def _without(attributes: str | None, names: str) -> str:
    return re.sub(rf"""\s(?:{names})=(["']).*?\1""", "", attributes or "")


def rewrite_workbook(path: Path, sheets: Mapping[str, SheetEdits], target: Path) -> None:
    from openpyxl.packaging.relationship import get_dependents, get_rels_path
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(path, read_only=True, keep_links=False)
    with reader.archive as book:
        reader.read_manifest()
        reader.read_workbook()
        own = {link.target: sheet.name for sheet, link in reader.parser.find_sheets()}
        owners = dict(own)  # with each sheet's tables, comments and drawings
        for part, name in own.items():
            if (links := get_rels_path(part)) in book.namelist():
                owners |= {link.target: name for link in get_dependents(book, links)}
        parts = {entry.filename: book.read(entry) for entry in book.infolist()}
    gone = {name: sorted(n for n in rows if rows[n] is None) for name, rows in sheets.items()}

    def edit(part: str, change: Callable[[str], str]) -> None:
        xml = parts[part].decode(errors="surrogateescape")
        parts[part] = change(xml).encode(errors="surrogateescape")

    for part in [name for name in parts if name.endswith((".xml", ".rels", ".vml"))]:
        sheet = owners.get(part, "")
        if part in own:
            edit(part, lambda xml: _with_rows(xml, sheets.get(sheet, {}), path))  # noqa: B023
        edit(part, lambda xml: _with_references(xml, sheet, gone))  # noqa: B023
    used = {
        int(index)
        for part in own
        for index in re.findall(rb"""\st=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""", parts[part])
    }
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for part in parts:
            if part.endswith("sharedStrings.xml"):
                edit(part, lambda xml: _only_used_strings(xml, used))
            if not part.endswith("calcChain.xml"):  # Excel builds it again
                new.writestr(zipfile.ZipInfo(part), parts[part], zipfile.ZIP_DEFLATED)


def _with_rows(xml: str, edits: SheetEdits, path: Path) -> str:
    from openpyxl.formula.translate import Translator
    from openpyxl.utils import column_index_from_string, get_column_letter

    number = removed = 0
    shared: dict[str, Translator] = {}

    def spelled_out(formula: re.Match[str], place: str) -> str:
        """A shared formula is written once, in a cell that may go."""
        tag, attributes, text = formula.groups()
        if _attribute(attributes, "t") != "shared":
            return formula[0]
        if text:
            shared[_attribute(attributes, "si")] = Translator(f"={unescape(text)}", place)
        text = shared[_attribute(attributes, "si")].translate_formula(place)[1:]
        return _element(tag, "", escape(text, quote=False))

    def row(found: re.Match[str]) -> str:
        nonlocal number, removed
        number, column = int(_attribute(found[2], "r") or number + 1), -1
        cells: dict[int, tuple[str, str | None]] = {}
        for cell in _CELL.finditer(found[3] or ""):
            letters = _attribute(cell[2], "r").rstrip("0123456789")
            column = column_index_from_string(letters) - 1 if letters else column + 1
            place = f"{get_column_letter(column + 1)}{number}"
            content = cell[3] and _FORMULA.sub(lambda f: spelled_out(f, place), cell[3])  # noqa: B023
            cells[column] = _without(cell[2], "r"), content
        if (new := edits.get(number, {})) is None:
            removed += 1
            return ""
        prefix = found[1].removesuffix("row")
        for column, text in new.items():
            style = _without(cells.get(column, ("",))[0], "t|cm|vm")
            inline = _element(
                f"{prefix}t", ' xml:space="preserve"', escape(text or "", quote=False)
            )
            cells[column] = f'{style} t="inlineStr"', _element(f"{prefix}is", "", inline)
        at = number - removed
        content = "".join(
            _element(f"{prefix}c", f' r="{get_column_letter(column + 1)}{at}"{rest}', inner)
            for column, (rest, inner) in sorted(cells.items())
        )
        return _element(found[1], f' r="{at}"{_without(found[2], "r|spans")}', content)

    def rows(data: re.Match[str]) -> str:
        return _element(data[1], data[2], _ROW.sub(row, data[3] or ""))

    xml, count = _elements("sheetData").subn(rows, xml)
    if edits and not count:
        raise InputError(f"cannot rewrite the sheets of {path}: export with --format csv")
    return xml


def _moved(area: str, gone: list[int]) -> str:
    """Where a cell or a range is once some rows have gone; "" if nothing is left of it."""
    if not (found := re.fullmatch(_AREA, area)):
        return area
    first, last = int(found[2]), int(found[4] or found[2])
    first, last = first - bisect_left(gone, first), last - bisect_right(gone, last)
    if last < first:
        return ""
    return f"{found[1]}{first}" + (f":{found[3]}{last}" if found[3] else "")


def _with_references(xml: str, sheet: str, gone: Mapping[str, list[int]]) -> str:
    """`sheet` is the one that a reference without a sheet's name means."""
    rows = gone.get(sheet, [])

    def reference(found: re.Match[str]) -> str:
        if not found[2]:  # text in quotes
            return found[0]
        name = found[1].strip("'").replace("''", "'") if found[1] else sheet
        return found[0].removesuffix(found[2]) + (_moved(found[2], gone.get(name, [])) or "#REF!")

    def formula(found: re.Match[str]) -> str:
        new = _IN_FORMULA.sub(reference, old := unescape(found[3] or ""))
        return found[0] if new == old else _element(found[1], found[2], escape(new, quote=False))

    def areas(listed: str) -> str:
        return " ".join(filter(None, (_moved(area, rows) for area in listed.split())))

    def anchored(found: re.Match[str]) -> str:
        listed = _attribute(found[2], "(?:sq)?ref")
        return "" if listed and not areas(listed) else found[0]

    def drawn(found: re.Match[str]) -> str:
        """A picture, or a comment's box. Their rows count from 0."""
        number = re.compile(r"(?<=[:<][rR]ow>)\d+")
        if (top := number.search(found[0])) and not _moved(f"A{int(top[0]) + 1}", rows):
            return "" if "graphicFrame" not in found[0] else found[0]
        return number.sub(lambda n: str(int(n[0]) - bisect_right(rows, int(n[0]))), found[0])

    xml = _FORMULA.sub(formula, xml)
    xml = re.sub(r"<[^<>]*calcChain\.xml[^<>]*/>", "", xml)
    xml = re.sub(r"<((?:\w+:)?calcPr)\b(?![^>]*fullCalc)", r'<\1 fullCalcOnLoad="1"', xml)
    if rows:
        xml = _elements(_ANCHORED).sub(anchored, xml)
        xml = re.sub(
            r'(\s(?:sq)?ref="|<xm:sqref>)([^"<]*)',
            lambda ref: ref[1] + (areas(ref[2]) or "A1"),
            xml,
        )
        xml = _elements("twoCellAnchor|oneCellAnchor|shape").sub(drawn, xml)
        lists = _elements("hyperlinks|mergeCells|dataValidations")  # none may be empty
        xml = lists.sub(
            lambda m: _element(m[1], _without(m[2], "count"), m[3]) * ("<" in (m[3] or "")), xml
        )
    return xml


def _only_used_strings(xml: str, used: set[int]) -> str:
    """The text of a row that has gone must not stay behind in the file."""
    indexes = iter(range(len(xml)))
    return _SHARED.sub(lambda si: si[0] if next(indexes) in used else f"<{si[1]}/>", xml)
