"""Faults in a caption that no photo could put right."""

import re

from seesay.checking.verdict import REASONS
from seesay.datasets.layouts import Pair
from seesay.photos import PHOTO_SUFFIXES

FINDINGS = {
    "empty": "There is no caption or it is blank, or an empty alt leaves a link with no name.",
    "placeholder": "The caption is a file name or a note to fill it in.",
    "vague": "The caption is true of any photo, or of any graphic of its kind.",
    "decorative": "An empty alt marks decoration. This is no fault.",
    "link": "The alt may say where its link leads, so it is not judged. This is no fault.",
    "remote": "The image is on another host, and was not fetched.",
    "unseen": "The page has no file for the image, or has yet to fill in its address or alt.",
    **{str(reason): f"{meaning.capitalize()}." for reason, meaning in REASONS.items()},
    "offline": "The photo's folder is missing. This is the verdict of an earlier run.",
}
TEXT_FAULTS = ("empty", "placeholder", "vague")  # which need no look at the photo

_SUFFIX = "|".join(sorted(suffix[1:] for suffix in PHOTO_SUFFIXES | {".svg"}))
_PLACEHOLDER = re.compile(
    rf"""
      (\S+\s){{0,4}}\S*\.({_SUFFIX})                                 # my photo (2).jpg
    | (https?://|www\.)\S+
    | (img|dsc[nf]?|dcim|pxl|gopr|dji|p|image|photo|pic|picture|fig(ure)?|slide|untitled)
      [\s_-]*\(?\d[\d\s_-]*\)?(\s?copy)?                              # IMG_1234
    | (screen\s?shot|whatsapp\simage)[\s_]+\d{{4}}.*
    | (?=.*\d)[\da-f-]{{16,}}                                         # a hash
    | [\W\d_]+                                                        # no letters at all
    | \W*(todo|tbd|fixme)\b.* | lorem\sipsum.*
    | \{{\{{.*\}}\}} | \$\{{.*\}} | \[object\sobject\]                # a template left unfilled
    | \W*( tba | tbc | xxx+ | n/?a | nan | null | none | nil | undefined | unknown | untitled
         | placeholder(\s(text|image))? | test | asdf\w* | default | blank | empty
         | no\s(caption|description|title|alt(\stext)?|photo\sdescription)(\s(available|provided))?
         | ((insert|add|enter|your)\s)?(an?\s)?((image|photo)\s)?
           (alt([\s_-]?text)?|caption|description|text|title)(\s(goes\s)?here)?
      )\W*
    """,
    re.VERBOSE | re.DOTALL,
)
_KIND_OF_GRAPHIC = re.compile(
    r"""(an?\s|the\s)? ((main|hero|header|company|site|website|page)[\s_-])?
    ( (screen\s?(shot|grab|capture)|logo|icon|diagram|chart|graph|illustration|banner)
      ([\s_-](image|picture|\d+))?
    | (hero|header|cover|background)[\s_-](image|photo|picture)
    ) [.!]?""",
    re.VERBOSE,
)
_PICTURE_WORDS = frozenset(
    re.findall(
        r"\w+",
        """photo photos photograph photography picture pictures pic image images img snapshot shot
        graphic thumbnail scene view something things thing stuff object objects content""",
    )
)
_EMPTY_WORDS = _PICTURE_WORDS | frozenset(
    re.findall(
        r"\w+",
        """a an the this that it s is are there here of with in on and some my our your shows
        showing depicts depicting contains containing nice beautiful good great lovely cool very
        interesting stock featured main new random generic sample example various another""",
    )
)


def finding_of(pair: Pair) -> str | None:
    return pair.finding or _fault_in_text(pair) or pair.skip


def _fault_in_text(pair: Pair) -> str | None:
    if not pair.text:
        # A row that could not be read may well have had a caption.
        return "empty" if pair.text == "" or pair.problem is None else None
    text = pair.text.casefold()
    if len(text) > 300:
        return "placeholder" if text.startswith("lorem ipsum") else None
    if _PLACEHOLDER.fullmatch(text) or _repeats_file_name(pair.text, pair.image or ""):
        return "placeholder"
    words = set(re.findall(r"\w+", text))
    is_vague = words <= _EMPTY_WORDS and words & _PICTURE_WORDS
    return "vague" if is_vague or _KIND_OF_GRAPHIC.fullmatch(text) else None


def _repeats_file_name(text: str, image: str) -> bool:
    """`hero-banner_2` for hero-banner_2.png, but not `cat` for cat.jpg or `H2O` for h2o.png."""
    stem = re.split(r"[/\\]", image)[-1].rpartition(".")[0] if " " not in text else None
    return text == stem and not text.isalpha()
