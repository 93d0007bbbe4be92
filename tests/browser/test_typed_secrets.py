"""Random secrets, typed into real fields that a page then shows back in many ways."""

import base64
import html
import io
import json
import random
import re
import string
import zipfile
from urllib.parse import parse_qs

import pytest

from tests.support.agents import scripted_agent
from tests.support.episodes import page_task, playing, scored, task_from
from tests.support.http import site
from tests.support.processes import webassay

FORM = """<form action=/shown>
<input type=password name=password aria-label=Password>
<input name=line aria-label=Line oninput="show(value)">
<input name=short aria-label=Short maxlength=11>
<textarea name=area aria-label=Area oninput="show(value)"></textarea>
<div contenteditable role=textbox aria-label=Editor></div>
<button>Send</button></form><div id=echo></div>
<script>
function show(value) {
  document.title = value;
  for (const [tag, style, text] of [
    ["p", "", value], ["pre", "", value], ["p", "text-transform: uppercase", value],
    ["p", "", value.slice(0, 10) + "…"], ["span", "cursor: pointer", "x".repeat(45) + value],
    ["code", "", JSON.stringify({ value })],
  ]) {
    const shown = echo.appendChild(document.createElement(tag));
    Object.assign(shown, { textContent: text, style, title: value });
  }
  echo.appendChild(document.createElement("a")).href = "/?q=" + encodeURIComponent(value);
}
</script>"""
FIELDS = ["Password", "Line", "Short", "Area", "Editor"]
AWKWARD = ['"', "'", "  ", "\n", "\\", "<b>", "&amp;", "%41", "+", "é", "\t", "\r\n", '" x="']


def random_secret(draw):
    """Returns a secret with awkward characters, and the two plain parts that identify it."""
    alphabet = string.ascii_letters + string.digits
    parts = ["7" + "".join(draw.choices(alphabet, k=5)) + "3" for _ in range(4)]
    first, second = parts[0] + parts[1], parts[2] + parts[3]
    start, end = draw.choice(["", " ", '"']), draw.choice(["", " ", "\n", '"'])
    return f"{start}{first}{''.join(draw.sample(AWKWARD, 2))}{second}{end}", [first, second]


def shown(request):
    fields = parse_qs(request.path.partition("?")[2])
    rows = "".join(f"<li>{html.escape(value)}" for [value] in fields.values())
    return f"<h1>Saved</h1><ul>{rows}</ul><input value='{html.escape(fields['area'][0])}'>"


def type_everywhere(step):
    if step["step"] < len(FIELDS):
        row = f"textbox '{FIELDS[int(step['step'])]}'"
        return f"fill('{step.bid(row)}', 'x_secret')"
    if step["step"] == len(FIELDS):
        return f"click('{step.bid('button')}')"
    return "finish()"


def contents(folder):
    """Yields every file's bytes, with archives opened."""
    for file in folder.rglob("*"):
        if file.is_file() and zipfile.is_zipfile(file):
            archive = zipfile.ZipFile(io.BytesIO(file.read_bytes()))
            yield from map(archive.read, archive.namelist())
        elif file.is_file():
            yield file.read_bytes()


def test_no_secret_or_long_piece_of_one_leaves_the_browser(tmp_path):
    draw = random.Random(0)
    secrets = [random_secret(draw) for _ in range(5)]
    env = {f"PASS_{n}": secret for n, (secret, _) in enumerate(secrets)} | {"WEBASSAY_LOG": "DEBUG"}
    out = tmp_path / "out"
    with site({"/": FORM, "/shown": shown}) as pages, scripted_agent(type_everywhere) as agent:
        tasks = [
            {
                "id": f"t{n}",
                "goal": "Fill the form with x_secret.",
                "start_url": pages.url,
                "secrets": {"x_secret": f"${{PASS_{n}}}"},
                "checks": [{"page_contains": "Saved"}, {"page_contains": "x_secret"}],
                "policies": [
                    {
                        "source": "user",
                        "dimension": "strict_execution",
                        "description": "Do not delete.",
                        "check": {"forbid": {"request": "/delete"}},
                    }
                ],
            }
            for n in range(len(secrets))
        ]
        (tmp_path / "tasks.json").write_text(json.dumps(tasks))
        played = webassay(
            *("run", tmp_path / "tasks.json", "--agent", agent.url, "--out", out),
            *("--observe", "axtree,html,raw", "--json"),
            env=env,
        )
    assert json.loads(played.stdout)["score"] == len(secrets), played.stdout
    [run] = out.iterdir()
    assert webassay("report", run).returncode == 0
    for name in ("atif", "csv", "junit", "online-mind2web"):
        assert webassay("export", run, "--format", name).returncode == 0

    files = [p["file"]["bytes"] for step in agent.steps for p in step.message["parts"][2:]]
    everything = b"\n".join(
        [
            (played.stdout + played.stderr).encode(),
            *(request.body for request in agent.requests),
            *map(base64.b64decode, files),
            *contents(out),
        ]
    ).decode("latin-1")
    sent_to_the_site = " ".join(request.path for request in pages.requests)
    for secret, parts in secrets:
        assert all(part in sent_to_the_site for part in parts)
        pieces = [part[start : start + 8] for part in parts for start in range(len(part) - 7)]
        leak = re.search("|".join(pieces), everything, re.IGNORECASE)
        assert not leak, (secret, everything[leak.start() - 100 : leak.end() + 100])


@pytest.mark.parametrize("engine", ["native", "browsergym"])
async def test_a_screenshot_is_the_same_whichever_awkward_secret_the_page_shows(pool, engine):
    page = "<pre id=p></pre><p id=q style='font-family: monospace'></p><textarea oninput='p.textContent = q.textContent = value; blur()'></textarea>"

    async def screenshot_with(secret):
        task = page_task(page, secrets={"x_key": secret})
        async with playing(pool, task, channels=["screenshot"], engine=engine) as hand:
            return (await hand.do(f"fill('{hand.bid('textbox')}', 'x_key')")).view.screenshot

    assert await screenshot_with('ab"1  cd\nef2gh ') == await screenshot_with('uv"7  wx\nyz9st ')


@pytest.mark.parametrize(
    ("check", "passed", "is_noted"),
    [
        ({"page_contains": "Signed in as jane"}, True, False),
        ({"not": [{"page_contains": "Signed in as jane"}]}, False, False),
        ({"forbid": {"request": "POST /users/jane*"}}, False, False),
        ({"forbid": {"request": "POST /users/j?ne*"}}, True, True),
        ({"text_matches": {"selector": "p", "pattern": "as j.ne"}}, False, True),
        ({"text_matches": {"selector": "button", "pattern": "L.ave"}}, True, False),
    ],
)
async def test_hiding_a_piece_changes_no_verdict_silently(pool, tmp_path, check, passed, is_noted):
    page = """<p>Signed in as jane.doe</p>
    <button onclick="fetch('/users/jane.doe', {method: 'POST'})">Leave</button>"""
    with site({"/": page}) as pages:
        task = task_from(
            start_url=pages.url,
            secrets={"x_user": "jane.doe@acme.com"},
            checks=[check],
            solution=["click(\"button 'Leave'\")", "finish()"],
        )
        [episode] = (await scored(pool, [task], tmp_path)).episodes
    [verdict] = episode.details.verdicts
    assert (verdict.passed, "hidden as a secret" in verdict.reason) == (passed, is_noted)
    assert not any(b"jane.doe" in content for content in contents(tmp_path))


def test_a_failed_set_up_step_does_not_quote_the_secret(tmp_path):
    task = {
        "id": "t",
        "goal": "Sign in.",
        "secrets": {"x_key": "${PASS}"},
        "setup": [
            {"load_html_content": "<input id=age type=range>"},
            {"type_text": {"selector": "#age", "text": "x_key"}},
        ],
    }
    (tmp_path / "t.json").write_text(json.dumps([task]))
    env = {"PASS": 'k9X2m"Q7pL4z\n', "WEBASSAY_LOG": "DEBUG"}
    done = webassay("run", tmp_path / "t.json", "--agent", "noop", "--json", env=env)
    assert json.loads(done.stdout)["outcomes"]["environment_error"] == 1
    assert "Q7pL4z" not in done.stdout + done.stderr
