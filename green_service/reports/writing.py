"""Writes reports, comparisons and galleries that open with no server."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from markupsafe import Markup

from green_service.records.comparison import Comparison
from green_service.records.plan import PlannedEpisode
from green_service.records.result import Result
from green_service.reports.episode_view import EpisodeView
from green_service.reports.figures import Figures
from green_service.reports.pages import Pages
from green_service.reports.pictures import Copied, Embedded
from green_service.store.files import write_atomically
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from webassay.errors import InputError

Layout = Literal["auto", "file", "folder"]
Missing = dict[str, list[PlannedEpisode]]

MAX_FILE_BYTES = 25_000_000
"""Of evidence in one file, which is about what an e-mail takes."""
MAX_FILE_EPISODES = 1000
MAX_FLIPS_SHOWN = 100
_ASSETS = ("report.css", "report.js")
_OURS = ".webassay-pages"


def files_beside(output: Path) -> Path:
    return output.with_name(f"{output.stem}_files")


def write_report(
    folder: RunFolder,
    output: Path,
    locale: str = "en",
    layout: Layout = "auto",
    result: Result | None = None,
) -> tuple[Path | None, Missing]:
    """Returns the folder that goes with the page, if it needs one, and what the record lacks."""
    pages, missing = Pages(locale), defaultdict(list)
    result = result or build_result(folder, folder.current_status())
    values = {"plan": folder.plan, "result": result, "figures": Figures(folder.plan, result)}

    def noted(session: EpisodeView) -> None:
        for what in session.missing:
            missing[what].append(session.planned)

    with _writing(output):
        needs_folder = layout == "folder" or (layout == "auto" and _is_big(folder))
        files = files_beside(output) if needs_folder else None
        embedded, viewers = Embedded(), dict[str, Markup]()
        if files:
            link = f"{quote(files.name)}/episode-{{}}.html"
            _write_linked_sessions(folder, result, files, pages, f"../{quote(output.name)}", noted)
        else:
            link = "#episode-{}"
            for planned, row in zip(folder.plan.episodes, result.episodes, strict=True):
                session = EpisodeView(folder, planned, embedded, row)
                viewers[f"episode-{planned.index}"] = _viewer(pages, session)
                noted(session)
        values |= {"viewers": viewers, "pictures": embedded.data}
        page = pages.render("report.html", **values, missing=missing, link=link)
        write_atomically(output, page.encode())
    return files, missing


def write_comparison(
    comparison: Comparison, a: RunFolder, b: RunFolder, output: Path, locale: str = "en"
) -> None:
    with _writing(output):
        page = Pages(locale).render("compare.html", **side_by_side(comparison, a, b, locale))
        write_atomically(output, page.encode())


def side_by_side(
    comparison: Comparison, a: RunFolder, b: RunFolder, locale: str = "en"
) -> dict[str, object]:
    """The values for a comparison's page, with as many flipped episodes as fit in it."""
    pages, embedded, viewers = Pages(locale), Embedded(), dict[str, Markup]()
    planned = [{(e.task_name, e.seed, e.repeat): e for e in run.plan.episodes} for run in (a, b)]
    for number, flip in enumerate(comparison.flipped[:MAX_FLIPS_SHOWN]):
        if sum(map(len, [*embedded.data.values(), *viewers.values()])) > MAX_FILE_BYTES:
            break
        key = flip.task_name, flip.seed, flip.repeat
        viewers[f"flip-{number}"] = Markup().join(
            _viewer(pages, EpisodeView(run, episodes[key], embedded), side)
            for run, episodes, side in zip((a, b), planned, "AB", strict=True)
        )
    return {"comparison": comparison, "viewers": viewers, "pictures": embedded.data}


def write_gallery(folder: RunFolder, output: Path, locale: str = "en") -> None:
    """A big run's pictures go in a folder beside it."""
    with _writing(output):
        pictures: Embedded | Copied = Embedded()
        if _is_big(folder):
            files = _emptied(files_beside(output))
            pictures = Copied(files, f"{quote(files.name)}/")
        page = Pages(locale).render(
            "gallery.html",
            plan=folder.plan,
            sessions=(EpisodeView(folder, planned, pictures) for planned in folder.plan.episodes),
            pictures=pictures.data if isinstance(pictures, Embedded) else {},
        )
        write_atomically(output, page.encode())


def write_sessions(folder: RunFolder, report: Path, locale: str = "en") -> Path:
    """Returns their folder, which is beside the report."""
    pages = Pages(locale)
    with _writing(report):
        files = _emptied(report.with_name(f"{report.stem}_sessions"))
        for planned in folder.plan.episodes:
            page = session_page(folder, planned, pages)
            (files / f"{folder.episode_path(planned).name}.html").write_text(page, "utf-8")
    return files


def session_page(folder: RunFolder, planned: PlannedEpisode, pages: Pages) -> str:
    """One episode, in a page that holds all that it needs."""
    embedded = Embedded()
    session = EpisodeView(folder, planned, embedded)
    return pages.render("episode.html", session=session, pictures=embedded.data, links={})


def _viewer(pages: Pages, session: EpisodeView, side: str = "") -> Markup:
    return Markup(pages.render("viewer.html", session=session, side=side))


def _write_linked_sessions(
    folder: RunFolder,
    result: Result,
    files: Path,
    pages: Pages,
    home: str,
    noted: Callable[[EpisodeView], None],
) -> None:
    pictures, episodes = Copied(_emptied(files)), folder.plan.episodes
    for asset in _ASSETS:
        (files / asset).write_text(pages.static(asset), "utf-8")
    names = [f"episode-{planned.index}.html" for planned in episodes]
    for place, planned in enumerate(episodes):
        session = EpisodeView(folder, planned, pictures, result.episodes[place])
        links = {
            "home": home,
            "previous": names[place - 1] if place else None,
            "next": names[place + 1] if place + 1 < len(names) else None,
        }
        page = pages.render("episode.html", session=session, links=links, assets="", pictures={})
        (files / names[place]).write_text(page, "utf-8")
        noted(session)


def _is_big(folder: RunFolder) -> bool:
    if len(folder.plan.episodes) > MAX_FILE_EPISODES:
        return True
    size = 0
    for blob in folder.path.glob("blobs/*/*"):
        with suppress(OSError):
            size += blob.stat().st_size
    return size > MAX_FILE_BYTES


def _emptied(files: Path) -> Path:
    if (files / _OURS).exists():
        shutil.rmtree(files)
    elif files.exists():
        raise InputError(
            f"{files} is in the way, and webassay did not make it. Choose another --output."
        )
    files.mkdir(parents=True)
    (files / _OURS).touch()
    return files


@contextmanager
def _writing(output: Path) -> Iterator[None]:
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output must name an .html file, such as {output / 'report.html'}")
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {output}: {error.strerror or error}. Choose another --output."
        ) from None
