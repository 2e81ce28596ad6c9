"""An audit from start to finish: read, judge what is new, propose repairs, write the results."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import chain, islice
from typing import Any

from joblib import cpu_count

from seesay import console
from seesay.auditing.comparing.grouping import grouped
from seesay.auditing.engines.decoding import Decoders, hash_of
from seesay.auditing.engines.judging import Engine, Job, Judged, Scorer, judge
from seesay.auditing.findings import TEXT_FAULTS
from seesay.auditing.forecast import Forecast
from seesay.auditing.opening import opened, read_options
from seesay.auditing.repair import Tracker, propose_repairs
from seesay.auditing.report.page import write_report
from seesay.auditing.store.folder import (
    FORMAT,
    REPORT,
    RESULTS,
    AuditRecord,
    Summary,
    check_writable,
)
from seesay.auditing.store.results import write_results
from seesay.auditing.store.survey import survey
from seesay.auditing.store.verdict_cache import VERDICTS, VerdictCache, open_verdict_cache
from seesay.auditing.store.worklist import Worklist, open_worklist
from seesay.checking import Checker
from seesay.checking.folders import Settings, open_model
from seesay.datasets.frames import Frame, is_frame
from seesay.datasets.layouts import (
    LOOKED_FOR,
    Dataset,
    PhotoReader,
    ReadOptions,
)
from seesay.errors import InputError
from seesay.files import StrPath

_MOST_DECODERS = 16
_TEXT_ONLY = "only faults of the text were asked for, so no image was judged"


def audit(
    data: StrPath | Sequence[StrPath] | Any,
    out: StrPath,
    *,
    layout: str | None = None,
    image_column: str | None = None,
    text_column: str | Sequence[str] | None = None,
    group_by: str | None = None,
    images: StrPath | None = None,
    encoding: str | None = None,
    model: StrPath | None = None,
    quick: bool = False,
    device: str = "cpu",
    exact: bool = False,
    checker: Scorer | None = None,
    ray: str | None = None,
    looking_for: Collection[str] = (),
    repair: bool = True,
    decode_timeout: float = 30,
    progress: bool = True,
) -> Summary:
    """Judge every image-text pair in `data`, writing results.parquet and report.html to `out`.

    Called again, it carries on where it stopped and judges only what has changed.

    Args:
        data: A folder, a file, several files, or a pattern such as "shards/{000..099}.tar".
            Or a pandas or Polars DataFrame, an Arrow table or a Hugging Face Dataset, whose photos
            are paths, bytes or images. A copy of it is kept in `out`.
        out: A new or empty folder, or that of an earlier audit.
        layout, image_column, text_column: How to read the data, where that is in doubt.
            Several text columns of a table are all audited, and compared.
        group_by: The column whose values name groups of rows to compare.
        images: The folder of the photos that a table names, or the root of a web site.
        encoding: That of the text files that are not Unicode, such as "cp1251" or "gbk".
        model, quick, device, exact: As for Checker.
        checker: A Checker that is already loaded, in place of those four.
        ray: The address of a Ray cluster to judge on, or "local" to start one.
        looking_for: The kinds of fault that matter. If all of them show in the text ("empty",
            "placeholder", "vague"), a site's images are not judged, and no model is loaded.
        repair: Whether to look for the right photo for each misplaced caption.
        decode_timeout: The seconds after which one photo's decoding counts as hung.
        progress: Whether to show the rate and the time left on stderr.
    """
    settings = Settings(device, exact, quick)
    if checker is not None and (ray, model, settings) != (None, None, Settings()):
        raise InputError(
            "a loaded checker cannot be combined with ray, model, quick, device or exact"
        )
    if not 0 < decode_timeout <= 86_400:
        raise InputError(f"the decode timeout is from 0 to 86400 seconds, not {decode_timeout}")
    views = checker.views if checker else open_model(model).as_head("an audit").views(settings)
    if views is None:
        raise InputError("the checker has a model of the AlignVE paper, which an audit cannot use")
    folder, frame = check_writable(out), Frame(data) if is_frame(data) else None
    options = read_options(layout, image_column, text_column, images, encoding)

    with ExitStack() as stack:
        dataset, record = stack.enter_context(opened(frame or data, options, folder))
        earlier, had_cache = AuditRecord.load(folder), (folder / VERDICTS).exists()
        decoders = stack.enter_context(
            closing(Decoders(min(cpu_count(), _MOST_DECODERS), decode_timeout, views))
        )
        record.model = checker.fingerprint if checker else open_model(model).fingerprint(settings)

        @_when_first_needed
        def engine() -> Engine:
            if ray is None:
                scorer = checker or Checker(model, quick=quick, device=device, exact=exact)
                return partial(judge, scorer=scorer, decoders=decoders)
            from seesay.auditing.engines.on_ray import RayEngine, Setup

            setup = Setup.of(model, settings, decode_timeout)
            return stack.enter_context(closing(RayEngine(ray, setup)))

        cache = stack.enter_context(open_verdict_cache(folder, record.model))
        run = record.data, record.options, record.model, version("seesay"), FORMAT
        is_text_only = dataset.layout.name == "pages" and set() < {*looking_for} <= {*TEXT_FAULTS}
        inputs = _digest([run, repair, group_by, is_text_only], dataset.stamps())
        is_whole = had_cache and all((folder / name).is_file() for name in (RESULTS, REPORT))
        standing = earlier.outcome and replace(earlier.outcome, frame=frame) if is_whole else None
        # Nothing is new if the signature is as before. Unless some row has to be tried again,
        # that shows from the files' sizes and times alone.
        if standing and _digest([inputs], cache.watched_photos()) == earlier.signature:
            return standing

        worklist = stack.enter_context(open_worklist(folder, cache))
        track = partial(console.progress, logged=True, shown=progress)
        _read(dataset, worklist, track, record.options, group_by)
        _recognise_photos(worklist, cache, track)
        count, jobs = (0, iter(())) if is_text_only else worklist.jobs()
        judging = engine(jobs)  # before the save, so that a model that fails spoils no old audit
        record.save(folder)
        _record(judging, count, worklist, track, progress and bool(views.close_up))
        judged = worklist.rows_judged() if count else 0
        record.signature = _digest([inputs], worklist.photos(), worklist.failures())
        if standing and not judged and record.signature == earlier.signature:
            earlier.save(folder)
            return standing
        if repair and not is_text_only:
            propose_repairs(worklist, cache, engine, track)
        write_results(folder, worklist.results())
        found = survey(folder)
        summary = Summary(
            folder,
            dataset.layout.name,
            found.rows,
            found.counts,
            found.repairs,
            judged,
            dataset.notes + [_TEXT_ONLY] * is_text_only,
            frame=frame,
        )
        if options.more_text_columns or group_by:
            from seesay.auditing.comparing.tallying import compare

            summary.comparison = compare(folder, by_column=bool(options.more_text_columns))
        write_report(summary, found, record, cache, decoders)
        worklist.watch_photos()
        record.outcome = summary
        record.save(folder)
        return summary


def _when_first_needed(start: Callable[[], Engine]) -> Engine:
    """A run with nothing to judge neither loads nor downloads the model."""
    started = lru_cache(start)

    def engine(jobs: Iterable[Job]) -> Iterator[Judged]:
        first = list(islice(rest := iter(jobs), 1))
        return started()(chain(first, rest)) if first else iter(())

    return engine


def _digest(*sequences: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for item in chain(*sequences):
        digest.update(ascii(item).encode())
    return digest.hexdigest()


def _read(
    dataset: Dataset, worklist: Worklist, track: Tracker, options: ReadOptions, group_by: str | None
) -> None:
    pairs = grouped(dataset.pairs(), group_by) if group_by else dataset.pairs()
    worklist.add(track(pairs, "Reading rows"))
    if options.more_text_columns and not worklist.has_any("text_column"):
        raise InputError(
            f"{dataset.files} is not a table and has no JSON captions, so it cannot have several"
            " text columns: compare folders with --group-by folder"
        )
    if not worklist.has_any("text" if dataset.layout.needs_text else "image"):
        cause = f" ({error})" if (error := worklist.first_error()) else ""
        raise InputError(f"no image-text pairs in {dataset.files}{cause}. Looked for {LOOKED_FOR}")


def _recognise_photos(worklist: Worklist, cache: VerdictCache, track: Tracker) -> None:
    count, photos = worklist.photos_to_recognise()
    reader = PhotoReader()
    for name, photo in track(photos, "Comparing photos", count):
        with suppress(InputError):  # it fails again when judged, and is reported then
            cache.record_photo(name, photo, hash_of(reader.read(photo)))


def _record(
    judging: Iterator[Judged], count: int, worklist: Worklist, track: Tracker, may_advise: bool
) -> None:
    forecast = Forecast(count if may_advise else 0)
    for judged in track(judging, "Judging rows", count, size=lambda judged: len(judged.scores)):
        worklist.record(judged)
        if advice := forecast.advice(len(judged.scores)):
            console.notes.print(advice)
