import json

from green_service.suites.webarena.deployments import JUDGE_KEY
from tests.long.external.installs import FAILED, PASSED, Install, outcomes
from tests.long.external.stand_ins import arena_site
from tests.support.agents import scripted_agent
from tests.support.model_server import Failure, model_server
from tests.support.processes import refusal, result_of

TASKS = "webarena/test.raw.json"
LITE = "browsergym/webarenalite/test_webarena_lite.raw.json"
VERIFIED = "webarena_verified/assets/dataset/webarena-verified.json"


def say(text):
    return f"send_msg_to_user({text!r})"


def judge_variables(judge):
    return {
        "OPENAI_API_KEY": "the-agents-key",
        "WEBASSAY_BENCHMARK_JUDGE_BASE_URL": judge.base_url,
        "WEBASSAY_BENCHMARK_JUDGE_MODEL": "my-judge",
    }


def test_webarena_scores_an_answer_an_address_and_a_page(tmp_path):
    install = Install("webarena", tmp_path)
    answer = install.task(TASKS, 7)["eval"]["reference_answers"]["exact_match"]
    todos = install.task(TASKS, 44)["eval"]["reference_url"]
    wanted = install.task(TASKS, 356)["eval"]["program_html"]
    start, end = (" ".join(check["required_contents"]["must_include"]) for check in wanted[1:])
    route = f"""<div id=content><select class=routing_engines><option>a<option selected>b</select>
        <input name=route_from value="{start}"><input name=route_to value="{end}"></div>"""
    with arena_site({"/route": route}) as maps, arena_site() as gitlab:
        right = [
            ["noop(0)", say(answer)],
            [f"goto({todos.replace('__GITLAB__', gitlab.url)!r})"],
            [f"goto('{maps.url}/route')"],
        ]
        wrong = [[say("Nowhere")], ["finish()"], ["finish()"]]
        result, steps = install.play(
            *("webarena.7", "webarena.gitlab.0", "webarena.356", "--repeats", 2),
            replies={
                install.task(TASKS, number)["intent"]: scripts
                for number, *scripts in zip((7, 44, 356), right, wrong, strict=True)
            },
            env={"WA_MAP": maps.url, "WA_GITLAB": gitlab.url},
        )
    assert outcomes(result) == [PASSED, FAILED] * 3
    assert result["episodes"][2]["task_name"] == "webarena.44"
    on_gitlab = [step for step in steps if step["url"].startswith(gitlab.url)]
    assert all("Signed in" in step["axtree_txt"] for step in on_gitlab)
    assert [len(step["open_pages_urls"]) for step in on_gitlab] == [1, 1]
    assert answer not in next(tmp_path.glob("results/*/plan.json")).read_text()


def test_the_judge_sees_only_answers_and_can_be_chosen(tmp_path):
    install = Install("webarena", tmp_path)
    scripts = [["noop(0)", say("None")], [say("Two")], ["noop(0)", "finish()"], [say("One")]]
    flagged = Failure(400, "Flagged: the-judges-key", "content_filter")
    with arena_site() as maps, model_server("correct", "incorrect", flagged) as judge:
        assert "OPENAI_API_KEY" in refusal(
            "run", "webarena.8", **install.options({"WA_MAP": maps.url})
        )
        result, _ = install.play(
            *("webarena.8", "--repeats", 4),
            replies={"": scripts},
            env={"WA_MAP": maps.url} | judge_variables(judge) | {JUDGE_KEY: "the-judges-key"},
        )
    assert outcomes(result) == [PASSED, FAILED, FAILED, ("unscored", 0)]
    assert "the-judges-key" not in json.dumps(result)
    assert [request.body["model"] for request in judge.requests] == ["my-judge"] * 3
    assert len(judge.checks) == 1
    assert "the-agents-key" not in json.dumps([request.headers for request in judge.requests])


def test_a_judge_with_no_credit_stops_the_run(tmp_path):
    install = Install("webarena", tmp_path)
    empty = Failure(429, "You exceeded your current quota.", "insufficient_quota")
    with (
        arena_site() as maps,
        model_server(empty) as judge,
        scripted_agent(lambda _: say("None")) as agent,
    ):
        judge.on_check = lambda _: "OK"
        options = install.options({"WA_MAP": maps.url} | judge_variables(judge))
        result = result_of("run", "webarena.8", "--agent", agent.url, status=1, **options)
    assert (result["state"], outcomes(result)) == ("stopped", [("canceled", 0)])


def test_the_published_protocol_warms_the_sites_up_and_ends_at_an_outside_address(tmp_path):
    install = Install("webarena", tmp_path)
    with arena_site({"/status": "Ready for duty!"}) as gitlab, arena_site() as outside:
        result, _ = install.play(
            *("webarena.44", "--protocol", "published"),
            replies={"": [[f"goto('{outside.url}')"]]},
            env={"WA_GITLAB": gitlab.url, "WA_FULL_RESET": gitlab.url},
        )
    [episode] = result["episodes"]
    assert (episode["outcome"], episode["steps"], outside.requests) == ("failed", 1, [])
    assert "Unauthorized url" in episode["error"]
    paths = [request.path for request in gitlab.requests]
    assert paths[paths.index("/reset") :].count("/session") == 2


def test_goals_are_listed_and_searched_once_installed(tmp_path):
    install = Install("webarena", tmp_path)
    goal = install.task(TASKS, 7)["intent"]
    found = result_of("tasks", "webarena", "--search", goal, **install.options({}))
    assert ("webarena.7", goal) in [(task["task_name"], task["goal"]) for task in found]


def test_lite_uses_its_own_tasks_and_judge(tmp_path):
    install = Install("webarenalite", tmp_path)
    assert "fuzzy_match" in install.task(LITE, 7, "old_task_id")["eval"]["reference_answers"]
    with arena_site() as maps, model_server("correct", "incorrect") as judge:
        result, _ = install.play(
            *("webarenalite.7", "--repeats", 2),
            replies={"": [["noop(0)", say("An airport")], [say("A harbour")]]},
            env={"WA_MAP": maps.url} | judge_variables(judge),
        )
    assert outcomes(result) == [PASSED, FAILED]
    assert [request.body["model"] for request in judge.requests] == ["my-judge"] * 2
    assert "the-agents-key" not in json.dumps([request.headers for request in judge.requests])


def test_verified_needs_both_the_reply_and_the_request(tmp_path):
    install = Install("webarena-verified", tmp_path)
    reply, request = (check["expected"] for check in install.task(VERIFIED, 44)["eval"])
    with arena_site() as gitlab:
        go = f"goto({request['url'][0].replace('__GITLAB__', gitlab.url)!r})"
        result, _ = install.play(
            *("webarena_verified.gitlab.0", "--repeats", 3, "--trace"),
            replies={"": [[go, say(json.dumps(reply))], [say(json.dumps(reply))], [say("Done")]]},
            env={"WA_GITLAB": gitlab.url},
        )
    assert outcomes(result) == [PASSED, ("failed", 0.5), FAILED]
    assert (
        len(result_of("tasks", "webarena_verified", "--tag", "hard", **install.options({}))) == 258
    )
