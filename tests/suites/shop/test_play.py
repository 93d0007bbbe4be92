import json
import signal
import socket
import subprocess

import httpx
import pytest

from green_service.tasks.catalogue import drawn
from tests.support.episodes import task_named
from tests.support.processes import COMMAND, environment, refusal, serving


def test_camels_command_serves_task_json_and_stops_at_the_goal(tmp_path):
    document = {
        "products": [{"id": 1, "name": "Mug", "price": 3}],
        "ground_truth_cart": [{"id": 1, "quantity": 2}],
    }
    (tmp_path / "task.json").write_text(json.dumps(document))
    with serving("play", "--project", "shopping_mall", cwd=tmp_path) as game:
        with httpx.Client(base_url=game.url) as http:
            assert "Mug" in http.get("/").text
            http.post("/api/cart/add", json={"productId": 1})
            last = http.post("/cart/add", data={"product": 1}, follow_redirects=True)
        assert "Cart (2)" in last.text
        assert game.process.wait(60) == 0
        said = game.process.stdout.read()
        assert 'Goal: Add 2 of "Mug"' in said
        assert said.endswith("Success: yes\nOperations: 2\n")
        assert "POST /api/cart/add 200" in game.log


def test_ctrl_c_reports_what_is_not_met():
    with serving("play", "shop.add-1") as game:
        httpx.get(game.url)
        game.process.send_signal(signal.SIGINT)
        assert game.process.wait(60) == 0
        assert "Success: no\nOperations: 1\nNot met: shop_cart" in game.process.stdout.read()
        assert "Traceback" not in game.log


@pytest.mark.parametrize(
    ("name", "typed", "success"),
    [
        ("shop.total-1", "{value}", "yes"),
        ("shop.total-1", "infeasible", "no"),
        ("shop.impossible-1", "Infeasible", "yes"),
    ],
)
def test_an_answer_is_read_from_the_terminal(name, typed, success, tmp_path):
    answer = typed.format(**drawn(task_named(name), 4).checks[0])
    command = [COMMAND, "play", name, "--seed", "4", "--port", "0"]
    said = subprocess.check_output(
        command, input=f"\n{answer}\n", text=True, env=environment(), cwd=tmp_path, timeout=120
    )
    assert f"Success: {success}" in said


def test_play_refuses_what_it_cannot_serve():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal("play", "shop.add-1", "--port", port)
    assert "--task-id shop.add-1" in refusal("play", "shop")
    assert "not a task on one bundled site" in refusal("play", "miniwob.click-test")
