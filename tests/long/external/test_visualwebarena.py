import base64
import io
import json

from PIL import Image

from tests.long.external.installs import FAILED, PASSED, Install, outcomes
from tests.long.external.stand_ins import arena_site
from tests.support.processes import refusal

TASKS = "visualwebarena/test_raw.json"


def test_a_goals_image_reaches_the_agent_and_can_be_uploaded(tmp_path):
    install = Install("visualwebarena", tmp_path)
    item = install.task(TASKS, 44)["eval"]["reference_url"]
    with arena_site() as classifieds, arena_site() as home:
        right = [
            lambda step: f"upload_file('{step.bid('button')}', {step['attachments'][0]!r})",
            f"goto({item.replace('__CLASSIFIEDS__', classifieds.url)!r})",
        ]
        result, steps = install.play(
            *("visualwebarena.44", "--repeats", 2),
            replies={"": [right, ["finish()"]]},
            env={"VWA_CLASSIFIEDS": classifieds.url, "VWA_HOMEPAGE": home.url},
        )
    assert outcomes(result) == [PASSED, FAILED]
    [file] = [part["file"] for part in steps[0].message["parts"] if part["kind"] == "file"]
    assert Image.open(io.BytesIO(base64.b64decode(file["bytes"]))).size == (40, 30)
    assert "attachment: 'goal-1.png'" in steps[0]["goal"]
    assert "local path" not in steps[0]["goal"]
    assert (steps[1]["last_action_error"], "goal-1.png" in steps[1]["axtree_txt"]) == ("", True)


def test_a_task_resets_classifieds_and_is_graded_on_another_page(tmp_path):
    install = Install("visualwebarena", tmp_path)
    price, described, _ = install.task(TASKS, 4)["eval"]["program_html"]
    texts = [
        check["required_contents"]["must_include"][0].split(" |OR| ")[0]
        for check in (price, described)
    ]
    place = price["url"].removeprefix("__CLASSIFIEDS__")
    pages = {}

    def show(*texts):
        def reply(_):
            pages[place] = "<p class=price>{}</p><p class=desc>{}</p>".format(*texts)
            return "noop(0)"

        return reply

    with arena_site(pages) as classifieds:
        env = {"VWA_CLASSIFIEDS": classifieds.url}
        assert "VWA_CLASSIFIEDS_RESET_TOKEN" in refusal(
            "run", "visualwebarena.4", **install.options(env)
        )
        result, steps = install.play(
            *("visualwebarena.4", "--repeats", 2),
            replies={"": [[show(*texts)], [show("1", "2"), "finish()"]]},
            env=env | {"VWA_CLASSIFIEDS_RESET_TOKEN": "a-secret-token"},
        )
    assert outcomes(result) == [PASSED, FAILED]
    assert steps[-1]["open_pages_urls"] == [f"{classifieds.url}/"]
    resets = [r.body for r in classifieds.requests if r.path.endswith("page=reset")]
    assert resets == [b"token=a-secret-token"] * 2
    first_steps = [
        file.read_text().splitlines()[0] for file in tmp_path.glob("results/**/steps.jsonl")
    ]
    assert [json.loads(step)["probes"] for step in first_steps] == [{"site_was_reset": True}] * 2
    kept = b"".join(file.read_bytes() for file in tmp_path.glob("results/**/*") if file.is_file())
    assert b"a-secret-token" not in kept


def test_the_preflight_names_the_captioning_model(tmp_path):
    options = Install("visualwebarena", tmp_path).options({})
    said = refusal("run", "visualwebarena", "--tag", "vqa", **options)
    assert "22 tasks tagged vqa is missing. Run: hf download Salesforce/blip2-flan-t5-xl" in said
