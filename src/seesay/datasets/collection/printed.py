"""A vector printed as text: `[0.1, 0.2]`, `tensor([0.1, 0.2])`, `{0.1,0.2}` or `0,1; 0,2`."""

import re

from seesay.errors import InputError

FEW_COLUMNS = 8  # Beside a text, this many numbers are prices and sizes rather than a vector.
NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,]*(e[-+]?\d+)?|[-+]?(nan|inf|infinity)", re.I)
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+([.,]\d+)?")
# As NumPy, PyTorch and TensorFlow print an array, with its type or device after it.
_BRACKETED = re.compile(r"(?:[\w.<: =(),]*[(=]\s*)?\[+(.*?)\]+(?:[,)>][^\[]*)?|[({](.*)[)}]", re.S)
_WRAPPED_NUMBER = re.compile(r"[A-Za-z][\w.]*\(([^()]*)\)")  # np.float32(0.1)
_ELLIPSIS = ("...", "\u2026")


def is_vector(text: str) -> bool:
    """By the majority, so that one bad number is reported and does not make the cell prose."""
    body, is_bracketed = _body(text)
    pieces = _split(body)
    numbers = [piece for piece in pieces if NUMBER.fullmatch(piece) or piece in _ELLIPSIS]
    if is_bracketed:
        return 2 * len(numbers) > len(pieces)
    if len(pieces) < 3 or len(numbers) < 0.9 * len(pieces) or _GROUPED_NUMBER.fullmatch(text):
        return False
    return len(pieces) > FEW_COLUMNS or any("." in piece or "," in piece for piece in numbers)


def unpack(text: str, where: str) -> list[str]:
    """The numbers, still as text and with any decimal commas."""
    body, _ = _body(text)
    pieces = _split(body)
    if any(piece in _ELLIPSIS for piece in pieces):
        raise InputError(
            f"{where}: the vector was cut short with ... when it was printed: "
            "save it with .tolist(), or as .npy or Parquet"
        )
    if "," in body and _are_halves(pieces):
        raise InputError(
            f"{where}: commas seem both to mark decimals and to separate the numbers: "
            "save them with decimal points"
        )
    return pieces


def _body(text: str) -> tuple[str, bool]:
    if not (found := _BRACKETED.fullmatch(text)):
        return text, False
    body = found[1] or found[2] or ""
    return _WRAPPED_NUMBER.sub(r"\1", body) if "(" in body else body, True


def _split(body: str) -> list[str]:
    """Commas separate only where nothing else does, or where points mark the decimals."""
    body = body.strip().removesuffix(",")
    if ";" in body or "|" in body:
        return re.split(r"\s*[;|]\s*", body)
    if "." not in body and re.search(r"\s", body):
        return re.split(r",?\s+", body)
    return re.split(r"\s*,\s*|\s+", body)


def _are_halves(pieces: list[str]) -> bool:
    """Whether these whole numbers are the two halves of decimals, as in -0,05,1,25."""
    wholes, fractions = pieces[::2], pieces[1::2]
    if len(wholes) != len(fractions) or not all(map(str.isdigit, fractions)):
        return False
    if "-0" in wholes or any(re.match(r"0\d", fraction) for fraction in fractions):
        return True
    is_short = all(re.fullmatch(r"-?\d", whole) for whole in wholes)
    return is_short and len(wholes) > 3 and 2 * sum(len(f) > 1 for f in fractions) > len(fractions)
