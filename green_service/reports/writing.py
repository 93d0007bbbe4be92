"""Writes reports, comparisons and galleries that open with no server."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from markupsafe import Markup

from green_service.records.comparison import METRIC_NAMES, Comparison, Flip, RuleDifference
from green_service.records.leaderboard import Leaderboard
from green_service.records.plan import PlannedEpisode
from green_service.records.result import Result
from green_service.reports.episode_view import EpisodeView
from green_service.reports.figures import Figures
from green_service.reports.leaderboard_view import leaderboard_values
from green_service.reports.output import writing_to
from green_service.reports.pages import Pages
from green_service.reports.pictures import Copied, Embedded, Pictures
from green_service.store.explanation import explain
from green_service.store.files import write_atomically
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from webassay.errors import InputError

Layout = Literal["auto", "file", "folder"]
Missing = dict[str, list[PlannedEpisode]]

MAX_FILE_BYTES = 25_000_000
"""The most evidence that goes into one file. It is about what an e-mail takes."""
MAX_FILE_EPISODES = 1000
MAX_FLIPS_SHOWN = 100
_ASSETS = ("report.css", "report.js")
_OWN_FOLDER_MARK = ".webassay-pages"


def write_report(
    folder: RunFolder,
    output: Path,
    locale: str = "en",
    layout: Layout = "auto",
    result: Result | None = None,
) -> tuple[Path | None, Missing]:
    """Writes a run's report, as one file or as a page with a folder of episodes beside it.

    Returns that folder, if there is one, and the episodes with damage that only reading
    their texts and pictures has shown.
    """
    pages = Pages(locale)
    result = result or build_result(folder)
    embedded = Embedded()
    viewers: dict[str, Markup] = {}
    missing: Missing = defaultdict(list)
    with _writing_page(output):
        needs_folder = layout == "folder" or (layout == "auto" and _is_big(folder))
        files = _emptied(_files_beside(output)) if needs_folder else None
        pictures: Pictures = Copied(files) if files else embedded
        for place, planned in enumerate(folder.plan.episodes):
            view = EpisodeView(folder, planned, pictures, result.episodes[place])
            if files:
                _write_linked_page(pages, view, place, files, output)
            else:
                viewers[f"episode-{planned.index}"] = _viewer(pages, view)
            for what in sorted(view.missing):  # Rendering has added to it.
                missing[what].append(planned)
        if files:
            for asset in _ASSETS:
                (files / asset).write_text(pages.static(asset), "utf-8")
        page = pages.render(
            "report.html",
            plan=folder.plan,
            result=result,
            figures=Figures(folder.plan, result),
            explanation=explain(folder, result),
            calibration=folder.calibration(),
            viewers=viewers,
            pictures=embedded.data,
            missing=missing,
            link=f"{quote(files.name)}/episode-{{}}.html" if files else "#episode-{}",
        )
        write_atomically(output, page.encode())
    return files, missing


def write_comparison(
    comparison: Comparison, a: RunFolder, b: RunFolder, output: Path, locale: str = "en"
) -> None:
    """Writes a comparison's page, with the episodes that flipped side by side."""
    with _writing_page(output):
        page = Pages(locale).render("compare.html", **side_by_side(comparison, a, b, locale))
        write_atomically(output, page.encode())


def write_leaderboard(board: Leaderboard, output: Path, locale: str = "en") -> None:
    """Writes a leaderboard's page."""
    with _writing_page(output):
        page = Pages(locale).render("leaderboard.html", **leaderboard_values(board))
        write_atomically(output, page.encode())


def side_by_side(
    comparison: Comparison, a: RunFolder, b: RunFolder, locale: str = "en"
) -> dict[str, object]:
    """Returns the values for a comparison's page, with as many flipped episodes as fit in it."""
    pages = Pages(locale)
    embedded = Embedded()
    viewers: dict[str, Markup] = {}
    planned_a, planned_b = a.episodes_by_key(), b.episodes_by_key()
    shown: dict[str, Flip | RuleDifference] = {}
    shown |= {f"flip-{n}": flip for n, flip in enumerate(comparison.flipped[:MAX_FLIPS_SHOWN])}
    on_rules = comparison.rule_differences[:MAX_FLIPS_SHOWN]
    shown |= {f"rule-{n}": difference for n, difference in enumerate(on_rules)}
    for name, episode in shown.items():
        if sum(map(len, [*embedded.data.values(), *viewers.values()])) > MAX_FILE_BYTES:
            break
        key = episode.task_name, episode.seed, episode.repeat
        viewer_a = _viewer(pages, EpisodeView(a, planned_a[key], embedded), "A")
        viewer_b = _viewer(pages, EpisodeView(b, planned_b[key], embedded), "B")
        viewers[name] = viewer_a + viewer_b
    return {
        "comparison": comparison,
        "metric_names": METRIC_NAMES,
        "viewers": viewers,
        "pictures": embedded.data,
    }


def write_gallery(folder: RunFolder, output: Path) -> None:
    """Writes a page with every screenshot of a run. A big run's go in a folder beside it."""
    with _writing_page(output):
        pictures: Embedded | Copied = Embedded()
        if _is_big(folder):
            files = _emptied(_files_beside(output))
            pictures = Copied(files, f"{quote(files.name)}/")
        page = Pages().render(
            "gallery.html",
            plan=folder.plan,
            views=(EpisodeView(folder, planned, pictures) for planned in folder.plan.episodes),
            pictures=pictures.data if isinstance(pictures, Embedded) else {},
        )
        write_atomically(output, page.encode())


def write_episode_pages(folder: RunFolder, report: Path, locale: str = "en") -> Path:
    """Writes a page for each episode, for `--export-sessions`, and returns their folder."""
    pages = Pages(locale)
    with _writing_page(report):
        files = _emptied(report.with_name(f"{report.stem}_sessions"))
        for planned in folder.plan.episodes:
            page = episode_page(folder, planned, pages)
            (files / f"{folder.episode_path(planned).name}.html").write_text(page, "utf-8")
    return files


def episode_page(folder: RunFolder, planned: PlannedEpisode, pages: Pages) -> str:
    """Returns one episode's page, which holds all that it needs."""
    embedded = Embedded()
    view = EpisodeView(folder, planned, embedded)
    return pages.render("episode.html", view=view, pictures=embedded.data, links={})


def _viewer(pages: Pages, view: EpisodeView, side: str = "") -> Markup:
    return Markup(pages.render("viewer.html", view=view, side=side))


def _write_linked_page(
    pages: Pages, view: EpisodeView, place: int, files: Path, report: Path
) -> None:
    """Writes an episode's page, with links to the report and to the episodes around it."""
    episodes = view.folder.plan.episodes
    links = {
        "home": f"../{quote(report.name)}",
        "previous": _page_name(episodes[place - 1]) if place else None,
        "next": _page_name(episodes[place + 1]) if place + 1 < len(episodes) else None,
    }
    page = pages.render("episode.html", view=view, links=links, assets="", pictures={})
    (files / _page_name(view.planned)).write_text(page, "utf-8")


def _page_name(planned: PlannedEpisode) -> str:
    return f"episode-{planned.index}.html"


def _files_beside(output: Path) -> Path:
    return output.with_name(f"{output.stem}_files")


def _is_big(folder: RunFolder) -> bool:
    if len(folder.plan.episodes) > MAX_FILE_EPISODES:
        return True
    size = 0
    for blob in folder.path.glob("blobs/*/*"):
        with suppress(OSError):
            size += blob.stat().st_size
    return size > MAX_FILE_BYTES


def _emptied(files: Path) -> Path:
    """Makes an empty folder and returns it. Only a folder that webassay made is replaced."""
    if (files / _OWN_FOLDER_MARK).exists():
        shutil.rmtree(files)
    elif files.exists():
        raise InputError(
            f"{files} is in the way, and webassay did not make it. Choose another --output."
        )
    files.mkdir(parents=True)
    (files / _OWN_FOLDER_MARK).touch()
    return files


@contextmanager
def _writing_page(output: Path) -> Iterator[None]:
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output must name an .html file, such as {output / 'report.html'}")
    with writing_to(output):
        yield
