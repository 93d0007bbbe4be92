"""Task files and their attachments in the new-run form. The queue is paused, so nothing plays."""

import json
from pathlib import Path

import httpx
import pytest
from playwright.async_api import expect

from green_service.runs.preflight import preflight
from green_service.tasks.formats import load_tasks
from tests.support.console import button, jobs, page_of

TASK = {"id": "apply", "goal": "Apply.", "setup": [{"load_html_content": "<input type=file>"}]}


@pytest.fixture(scope="module", autouse=True)
def paused(console):
    httpx.post(f"{console.url}/queue", data={"do": "pause"})


def task_file(name="apply.json", **fields):
    content = json.dumps(TASK | fields).encode()
    return {"name": name, "mimeType": "application/json", "buffer": content}


def attachment(name):
    return {"name": name, "mimeType": "text/plain", "buffer": f"In {name}".encode()}


def queued_tasks(console):
    return load_tasks(console.out / ".console/uploads" / jobs(console)[-1]["request"]["upload"], {})


def sent(console, task, *attachments):
    files = [("attachments", pair) for pair in attachments]
    files += [("file", ("t.json", json.dumps(task)))] if task else []
    form = {"do": "queue", "agent": "noop", "tasks": "miniwob.click-test"}
    return httpx.post(f"{console.url}/new", data=form, files=files, timeout=60)


async def test_attachments_outlast_a_typo_back_and_an_edit(page, console):
    names = ["attachments/cv.txt", 'R&D, "final".txt']
    choose_file = page.get_by_label("Task file").set_input_files
    attach = page.get_by_label("Its attachments").set_input_files
    await page.goto(f"{console.url}/new")
    await page.get_by_text("Upload a task file").click()
    await attach([attachment("cv.txt")])
    await expect(page.locator("#file-mistake")).to_contain_text("Now choose the task file")
    await choose_file(task_file(atachments=names))
    await expect(page.locator("#file-mistake")).to_contain_text("no such field")
    await choose_file(task_file(attachments=names))
    await expect(page.locator("#file-mistake")).to_contain_text(f"with it ({names[1]})")
    await attach([attachment(names[1])])
    await expect(page.locator("#file-mistake")).to_have_count(0)
    await page.get_by_role("link", name="Live").click()
    await page.go_back()
    await button(page, "Queue the run (1 episode)").click()

    await page.get_by_role("link", name="Edit").click()
    await choose_file(task_file("other.json", attachments=[*names, "photo.txt"]))
    await expect(page.locator("#command")).to_contain_text("other.json")
    await expect(page.locator("#command")).not_to_contain_text("apply.json")
    await attach([attachment("photo.txt"), attachment("spare.txt")])
    await expect(page.locator("#unused")).to_have_text(
        "No task names these attachments: spare.txt."
    )
    await button(page, "Save the job (1 episode)").click()

    await expect(page.locator("#jobs h3")).to_have_text(["queued other.json"])
    await expect(page.locator("#jobs .notice")).to_contain_text("spare.txt")
    [task] = queued_tasks(console)
    assert list(task.attachments) == ["cv.txt", names[1], "photo.txt"]
    assert await preflight([task], {}) == []


def test_an_attachment_alone_is_added_to_the_earlier_upload_which_stays_as_it_was(console):
    sent(console, TASK | {"attachments": ["cv.txt"]}, ("cv.txt", "old"))
    [before], job = queued_tasks(console), jobs(console)[-1]

    form = dict(job["form"]) | {"do": "queue"}
    httpx.post(f"{console.url}/new", data=form, files={"attachments": ("cv.txt", "new")})

    [after] = queued_tasks(console)
    assert [Path(t.attachments["cv.txt"]).read_text() for t in (before, after)] == ["old", "new"]


def test_a_table_of_cases_is_found_in_the_folder_that_the_file_names(console):
    task = TASK | {"goal": "Add {{name}}.", "cases": "data/people.csv"}

    assert sent(console, task, ("people.csv", "name\nAda\nBo")).status_code == 303
    assert [task.goal for task in queued_tasks(console)] == ["Add Ada.", "Add Bo."]
    assert jobs(console)[-1]["notices"] == []


@pytest.mark.parametrize(
    ("task", "attachments", "message"),
    [
        (TASK | {"attachments": ["cv.txt"]}, [], "not uploaded with it (cv.txt)"),
        (TASK | {"storage_state": "state.json"}, [], "not uploaded with it (state.json)"),
        (TASK | {"attachments": ["../cv.txt"]}, ["cv.txt"], "outside its own folder"),
        (TASK | {"cases": "../cv.csv"}, ["cv.csv"], "Cannot read"),
        (TASK, ["cv.txt", "cv.txt"], "another file has its name"),
        (TASK, ["n" * 300], "was not kept"),
        (None, ["cv.txt"], "Now choose the task file"),
        (
            [TASK | {"id": name, "attachments": [f"{name}/cv.txt"]} for name in "ab"],
            ["cv.txt"],
            "2 files called cv.txt",
        ),
    ],
)
def test_the_form_refuses_what_the_job_would_lack(console, task, attachments, message):
    page = page_of(sent(console, task, *[(name, "text") for name in attachments]))

    assert message in page.get_element_by_id("file-mistake").text
    assert not list(console.out.glob(".console/uploads/cv.*"))
