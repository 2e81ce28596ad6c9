"""Which encoding a text is in. chardet proposes, and a guess that gives garbled text is refused."""

import codecs
import re

import chardet
import regex

from seesay.errors import InputError

SAMPLE_BYTES = 1 << 18
_CERTAIN, _LIKELY = 0.95, 0.15  # chardet's confidence in a mark or declaration, and in a language
# A few words fit several encodings about equally, and these are by far the commonest.
_HEAD_START = {"Windows-1252": 2, "Windows-1251": 1.3}
_USUAL_IN_ENGLISH = "\xa0\u2018\u2019“”•\u2013—…™©®°€£éÉ"
_GARBLED = regex.compile(
    r"""[\x80-\x9f\p{Co}\p{Block=BoxDrawing}\p{Block=BlockElements}\u02c6\u02dcƒ‡¤¦¨¯\xb8]
    | \p{Ll}[\p{Lu}--\p{ASCII}] | [\p{Ll}--\p{ASCII}]\p{Lu}           # cafŽ
    | \p{L}[\p{S}\p{No}\u201a„†‰\u2039\u203a§¶•--\p{ASCII}\xb4\xd7™®]\p{L} | \w[¡¿] | [^\dNn][ªº]
    | \p{Latin}[\p{Greek}\p{Cyrillic}\p{Hebrew}\p{Arabic}\p{Thai}]
    | [\p{Latin}--\p{ASCII}]{4} | \b[ÐÑËÕ]\b | \b[ŸŽ†]\p{Ll}                    # Êîøêà""",
    regex.V1 | regex.VERBOSE,
)


def check_encoding(name: str) -> str:
    try:
        b"\0\0\0\0".decode(name)
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is not an encoding: try cp1251, gbk or mac_roman") from None
    return codecs.lookup(name).name


def encoding_of(sample: bytes, named: str | None = None) -> str:
    """`named` is for what is not plainly Unicode. In doubt it is UTF-8, which garbles nothing.

    The codec keeps a byte-order mark as a character, so that a copy has the same bytes.
    """
    if sample.isascii() and b"\0" not in sample and b"\x1b" not in sample:
        return named or "utf-8"
    found = chardet.detect(sample, max_bytes=2 * SAMPLE_BYTES, prefer_superset=True)
    certain = found["encoding"] if found["confidence"] >= _CERTAIN else None
    codec = codecs.lookup(certain).name if certain else ""
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-{'le' if sample.startswith(codecs.BOM_UTF16_LE) else 'be'}"
    if codec.startswith(("utf-16", "utf-32")):
        return codec
    if codec == "utf-8-sig" or _utf8_share(sample) >= (0.9 if named else 0.5):
        return "utf-8"
    return (codec != "ascii" and codec) or named or _guess(sample) or "utf-8"


def _utf8_share(sample: bytes) -> float:
    """Of the characters beyond ASCII. A stray byte does not make a file something else."""
    beyond_ascii = re.sub(r"[\0-\x7f]+", "", sample.decode(errors="replace"))
    return 1 - beyond_ascii.count("\ufffd") / len(beyond_ascii) if beyond_ascii else 0


def _guess(sample: bytes) -> str | None:
    # File names and plain English would drown the few cells that tell.
    cells = [cell for cell in re.split(rb'[\r\n\t,;"]', sample) if not cell.isascii()]
    telling = b"\n".join(cells)

    def is_clean(encoding: str | None) -> bool:
        text = telling.decode(encoding or "ascii", "replace")
        return 20 * (len(_GARBLED.findall(text)) + ("\ufffd" in text[:-1])) <= len(cells)

    guesses = chardet.detect_all(telling, ignore_threshold=True, prefer_superset=True)
    usual = max(guesses, key=lambda g: g["confidence"] * _HEAD_START.get(g["encoding"] or "", 1))
    western = [telling.decode(name, "replace") for name in ("cp1252", "mac_roman")]
    special = telling.translate(None, bytes(range(128)))
    for guess in (usual, *guesses[:2]):
        if (encoding := guess["encoding"]) and is_clean(encoding):
            is_likely = guess["confidence"] >= _LIKELY and len(special) > 3
            if is_likely or telling.decode(encoding, "replace") in western:
                return encoding
            break
    # Punctuation and hard spaces are no evidence of any language.
    is_usual = set(special.decode("cp1252", "replace")) <= set(_USUAL_IN_ENGLISH)
    return "cp1252" if is_usual and is_clean("cp1252") else None


def is_garbled(text: str) -> bool:
    """Whether text was once read in a wrong encoding, by whatever program."""
    if text.isascii():
        return False
    from ftfy.badness import is_bad

    return "\ufffd" in text or is_bad(text)
