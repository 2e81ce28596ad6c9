"""WebDataset tars, which are also what img2dataset writes."""

import gzip
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from seesay.datasets.layouts.caption_files import (
    caption_file,
    in_each_field,
    new_captions,
    with_caption,
)
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.img2dataset import export_listing
from seesay.datasets.layouts.inventory import Inventory
from seesay.datasets.layouts.layout import Layout, Reading
from seesay.datasets.layouts.samples import (
    Match,
    base_of,
    group_key,
    owners,
    pair_up,
    sample_key,
    stem_of,
)
from seesay.datasets.layouts.tar_members import (
    READ_ERRORS,
    TO_THE_END,
    Damage,
    Member,
    open_tar,
    packed,
    scan,
    splice,
)
from seesay.datasets.locating import MISSING
from seesay.datasets.pair import Pair, PhotoRef, ReadOptions
from seesay.datasets.scratch import DiskDict, DiskGroups
from seesay.files import stamp_of


class _Group(NamedTuple):
    """Members that may belong together, and their pairs, each beside its match among them."""

    members: list[Member]
    matches: list[Match]
    pairs: list[Pair]


@dataclass
class Shard:
    path: Path
    source: str
    options: ReadOptions

    def stamps(self) -> Iterator[object]:
        yield self.source, stamp_of(self.path)

    def has_captions(self) -> bool:
        """Whether the first members suggest a data set rather than some other archive."""
        if stamp_of(self.path):
            with suppress(*READ_ERRORS), open_tar(self.path) as file:
                return any(member.text for member in islice(scan(file, []), 200))
        return False

    def pairs(self) -> Iterator[Pair]:
        damage: list[Damage] = []
        for group in self._groups(damage):
            yield from group.pairs
        for number, found in enumerate(damage, 1):
            yield Pair(self.source, f"damage {number}", None, None, None, found.problem, False)

    def export(self, copy: Copy) -> None:
        changes, emptied, damage, is_changed = DiskGroups(), DiskDict(), list[Damage](), False
        for group in self._groups(damage):
            for change in self._changes(group, copy):
                changes.add(f"{change[0]:030}", change)
                is_changed = True
            if group.pairs and not any(map(copy.keeps, group.pairs)):
                emptied[sample_key(group.members[0].name)] = True
        for number, (_, first, end) in enumerate(damage, 1):
            if copy.drops(self.source, f"damage {number}"):
                if (first, end) == (0, TO_THE_END):
                    return copy.leave_out(self.source)
                changes.add(f"{first:030}", (first, end, b""))
                is_changed = True
        if is_changed:
            ordered = (change for group in changes for change in sorted(group))
            splice(self.path, ordered, copy.target(self.source))
        export_listing(f"{self.source.removesuffix('.tar')}.parquet", emptied, copy)

    def _changes(self, group: _Group, copy: Copy) -> Iterator[tuple[int, int, bytes]]:
        members, matches, pairs = group
        kept = {number for number, pair in enumerate(pairs) if copy.keeps(pair)}
        holders = [members[(photo if text is None else text) or 0].name for photo, text in matches]
        texts = new_captions(zip(pairs, holders, strict=True), copy)
        if len(kept) == len(pairs) and not texts:
            return
        for member, own in zip(members, owners([m.name for m in members], matches), strict=True):
            if own and not own & kept:
                yield member.first, member.end, b""
            elif member.name in texts:
                name, mode, time = member.header
                is_new = caption_file(name) != name
                content = with_caption(name, member.text, texts[member.name], self.options)
                first = member.first
                yield (
                    first,
                    first if is_new else member.end,
                    packed((caption_file(name), mode, time), content),
                )

    def _groups(self, damage: list[Damage]) -> Iterator[_Group]:
        """Once they are all given, `damage` has what no pair's own problem covers."""
        stamp, by_key, kind = stamp_of(self.path), DiskGroups(), "tar"
        try:
            if stamp is None:
                raise FileNotFoundError(0, "no such file")
            with open_tar(self.path) as file:
                kind = "tar.gz" if isinstance(file, gzip.GzipFile) else "tar"
                for member in scan(file, damage):
                    by_key.add(group_key(member.name), tuple(member))
        except OSError as error:
            damage.append(Damage(f"the tar cannot be read: {error.strerror or error}", 0))
        whole = PhotoRef(kind, str(self.path), stamp or "")
        for stored in by_key:
            # A tar may hold one name twice, as when two were joined: then they pair in order.
            rounds, seen, count = defaultdict(list), Counter[str](), 0
            for member in map(Member._make, stored):
                rounds[seen[member.name]].append(member)
                seen[member.name] += 1
            for round_, members in rounds.items():
                names = [member.name for member in members]
                matches = pair_up(names, prefer_json=bool(self.options.text_column), packed=True)
                found = [
                    (match, pair)
                    for number, match in enumerate(matches, count + 1)
                    for pair in self._pairs(members, match, whole, number, round_)
                ]
                count += len(matches)
                if damage and any(pair.problem == damage[-1].problem for _, pair in found):
                    damage.pop()
                found.sort(key=lambda own: own[1].sample or "")
                yield _Group(members, [own[0] for own in found], [own[1] for own in found])

    def _pairs(
        self, members: list[Member], match: Match, whole: PhotoRef, number: int, round_: int
    ) -> list[Pair]:
        used = [members[index] for index in match if index is not None]
        image = photo = None
        problem = next((member.problem for member in used if member.problem), None)
        if match[0] is None:
            problem = problem or MISSING
        else:
            image, photo = used[0].name, whole._replace(start=used[0].start, size=used[0].size)
        place = stem_of(used[0].name) + (f"#{number}" if number > 1 else "")
        sample = base_of(used[-1].name) + f" ({round_ + 1})" * bool(round_)
        pair = Pair(self.source, place, image, None, photo, problem, sample=sample)
        if match[1] is None or used[-1].problem:
            return [pair]
        return in_each_field(pair, used[-1].name, lambda: used[-1].text, self.options)


def _read(files: Inventory, options: ReadOptions) -> Reading:
    names = files.ending_in(".tar", ".tar.gz", ".tgz")
    shards = [Shard(files.root / name, name, options) for name in names]
    return Reading.of(shards, is_evident=any(shard.has_captions() for shard in shards[:10]))


LAYOUT = Layout("webdataset", "WebDataset tars", _read, has_companions=False)
