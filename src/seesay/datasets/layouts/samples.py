"""Which loose files, or members of a tar, make up one sample: photo, caption and companions."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence

from seesay.datasets.filenames import (
    AUXILIARY,
    CAPTION_FOLDERS,
    PHOTO_FOLDERS,
    folded,
    is_paperwork,
    suffix_of,
)
from seesay.photos import PHOTO_SUFFIXES

CAPTION_SUFFIXES = (".txt", ".caption")
Match = tuple[int | None, int | None]  # the indexes of a photo and its caption, either lacking

_ANY_FOLDER = "|".join((*PHOTO_FOLDERS, *CAPTION_FOLDERS))
_AUXILIARY_FOLDER = re.compile(rf"(?<![^/]){AUXILIARY}(?:[_-]?(?:images|data))?/(?=[^/]*$)")
_PARALLEL_FOLDER = re.compile(rf"(?<![^/])(?:{_ANY_FOLDER})/(?=[^/]*$)")
_AUXILIARY_ENDING = re.compile(rf"(?<=[^/])[._-]{AUXILIARY}$")
_ENCODED_TEXT = r"te_outputs|[a-z\d]+_te"
_KOHYA_CACHE = re.compile(rf"_(?:\d+x\d+_[a-z\d]+|{_ENCODED_TEXT})(?=\.npz$)")
_WORD_FIELDS = re.compile(r"(?<=[^/])(?:\.[a-z_-]++)++$")


def sample_key(name: str) -> str:
    """WebDataset's key: the path up to the first dot of its last part."""
    folder, slash, base = name.rpartition("/")
    return folder + slash + base[:1] + base[1:].partition(".")[0]


def group_key(name: str) -> str:
    """The same for all the files of a sample, and perhaps for those of a few others."""
    return _AUXILIARY_ENDING.sub("", _homed(folded(sample_key(_KOHYA_CACHE.sub("", name)))))


def stem_of(name: str) -> str:
    """`a.jpg`, `a.txt` and `a.jpg.txt` all have the stem `a`."""
    stem = name[: len(name) - len(suffix_of(name))]
    return stem.rpartition(".")[0] if suffix_of(stem) in PHOTO_SUFFIXES else stem


def base_of(name: str) -> str:
    """`x` for `x.input.jpg` and `x.en.txt`; but `cat.1.jpg` and `cat.2.jpg` stay apart."""
    return _WORD_FIELDS.sub("", folded(stem_of(name)))


def is_encoded_caption(name: str, photo: str) -> bool:
    """Whether it is kohya's cache of what the text encoder made of this photo's caption."""
    return bool(re.fullmatch(rf"{re.escape(stem_of(photo))}_(?:{_ENCODED_TEXT})\.npz", name))


def pair_up(
    names: Sequence[str], *, prefer_json: bool = False, packed: bool = False
) -> list[Match]:
    """The pairs among the files of one group. The rest are their companions, or strays.

    With `packed`, they are members of a tar, where all that share a key are one sample.
    """
    suffixes = list(map(suffix_of, names))
    photos = [i for i, suffix in enumerate(suffixes) if suffix in PHOTO_SUFFIXES]
    texts = [i for i, suffix in enumerate(suffixes) if suffix in CAPTION_SUFFIXES]
    records = [i for i, suffix in enumerate(suffixes) if suffix == ".json" and photos]
    captions = (records or texts) if prefer_json else (texts or records)
    if (
        len(photos) == len(captions) == 1
        and len({stem_of(names[i]) for i in photos + captions}) == 1
    ):
        return [(photos[0], captions[0])]
    if len(names) == len(photos) == 1:
        return [(0, None)]
    matches: list[Match] = []

    def match(of_photo: Callable[[str], str], of_caption: Callable[[str], str]) -> None:
        waiting = defaultdict(list)
        for caption in captions:
            waiting[of_caption(names[caption])].append(caption)
        found = [(p, caption) for p in photos for caption in waiting.get(of_photo(names[p]), ())]
        taken = {index for pair in found for index in pair}
        photos[:], captions[:] = (
            [i for i in left if i not in taken] for left in (photos, captions)
        )
        matches.extend(found)

    def beside(name: str) -> str:
        return _PARALLEL_FOLDER.sub("", folded(stem_of(name)))

    # From the closest match to the loosest.
    main = {stem for p in photos if not _is_auxiliary(names[p]) for stem in _stems(names[p])}
    match(str, lambda name: name.rpartition(".")[0])
    match(stem_of, stem_of)
    match(beside, beside)
    photos[:] = [p for p in photos if not (_is_auxiliary(names[p]) and _owner(names[p], main))]
    match(_without_field, stem_of)
    match(stem_of, _without_field)
    match(base_of, base_of)
    if packed:
        match(sample_key, stem_of)
        captioned = {stem for pair in matches for i in pair for stem in _stems(names[i or 0])}
        photos[:] = [p for p in photos if not _owner(names[p], captioned)]
    lone = [c for c in captions if suffixes[c] != ".json" and not is_paperwork(names[c])]
    lone = [c for c in lone if not _owner(names[c], main, numbered=False)]
    return [*matches, *((photo, None) for photo in photos), *((None, c) for c in lone)]


def owners(names: Sequence[str], matches: Sequence[Match]) -> list[set[int]]:
    """For each file, the indexes of the matches that it belongs to."""
    found: list[set[int]] = [set() for _ in names]
    by_stem = defaultdict(set)
    for number, match in enumerate(matches):
        for index in (index for index in match if index is not None):
            found[index].add(number)
            for stem in _stems(names[index]):
                by_stem[stem].add(number)
    return [own or by_stem[_owner(name, by_stem)] for name, own in zip(names, found, strict=True)]


def _homed(name: str) -> str:
    """`images/a`, `masks/a` and `captions/a` are all `a`."""
    if "/" not in name:
        return name
    return (
        home
        if (home := _PARALLEL_FOLDER.sub("", name)) != name
        else _AUXILIARY_FOLDER.sub("", name)
    )


def _is_auxiliary(name: str) -> bool:
    stem = folded(stem_of(name))
    return bool(_AUXILIARY_ENDING.search(stem) or _AUXILIARY_FOLDER.search(stem))


def _stems(name: str) -> tuple[str, str]:
    return _homed(folded(stem_of(name))), _homed(base_of(name))


def _owner(name: str, stems: Container[str], *, numbered: bool = True) -> str:
    """The longest of `stems` that the name extends, or "". `numbered` lets `a.1.txt` extend `a`."""
    return next((stem for stem in _ancestors(name, numbered) if stem in stems), "")


def _ancestors(name: str, numbered: bool) -> Iterator[str]:
    stem = _homed(folded(stem_of(_KOHYA_CACHE.sub("", name))))
    while True:
        yield stem
        yield _AUXILIARY_ENDING.sub("", stem)
        stem, dot, field = stem.rpartition(".")
        if not dot or "/" in field or not (numbered or field[:1].isalpha()):
            return


def _without_field(name: str) -> str:
    return re.sub(r"\.[A-Za-z][\w-]*$", "", stem_of(name))
