"""`--tunnel`, with a script in cloudflared's place."""

import signal

import httpx
import pytest

from tests.deploy.tools import ANNOUNCE, STAY, TUNNEL_URL, script
from tests.support.processes import alive, eventually, refusal, serving


def cloudflared(folder, body):
    return {"WEBASSAY_CLOUDFLARED": script(folder / "cloudflared", body)}


@pytest.mark.parametrize(
    ("name", "ending"),
    [("green", signal.SIGKILL), pytest.param("white", signal.SIGTERM, marks=pytest.mark.sweep)],
)
def test_the_card_holds_the_tunnels_address_and_the_tunnel_ends_with_us(name, ending, tmp_path):
    # The real one waits 30 s on SIGTERM, and it logs for as long as it runs.
    stubborn = f"""
        trap '' TERM; echo "$@" > {tmp_path}/arguments; {ANNOUNCE}
        yes INF | head -n 100000 >&2; touch {tmp_path}/logged; {STAY}
    """
    with serving(name, "--tunnel", env=cloudflared(tmp_path, stubborn)) as server:
        assert server.process.stdout.readline().split()[-1] == TUNNEL_URL
        card = httpx.get(f"{server.url}/.well-known/agent-card.json", timeout=60).json()
        assert {card["url"], *(i["url"] for i in card["supportedInterfaces"])} == {TUNNEL_URL}
        assert (tmp_path / "arguments").read_text().split()[-2:] == ["--url", server.url]
        assert "Set WEBASSAY_TOKEN" in server.log
        eventually((tmp_path / "logged").exists)
        assert server.members("cloudflared")
        family = server.family()
        server.process.send_signal(ending)
        eventually(lambda: not alive(family))
        assert "cloudflared has ended" not in server.log


def test_the_users_own_cloudflared_settings_are_kept_out(tmp_path):
    (tmp_path / ".cloudflared").mkdir()
    (tmp_path / ".cloudflared/config.yml").write_text("ingress: [{service: 'http_status:404'}]\n")
    # Like the real one, it falls back on the file in the home folder.
    reader = f"""
        config=$HOME/.cloudflared/config.yml
        while [ $# -gt 0 ]; do [ "$1" = --config ] && config=$2; shift; done
        {{ cat "$config" && env | grep ^TUNNEL_; }} > {tmp_path}/settings; {ANNOUNCE} {STAY}
    """
    own = {"HOME": tmp_path, "TUNNEL_NAME": "mine", "TUNNEL_TRANSPORT_PROTOCOL": "http2"}
    with serving("white", "--tunnel", env=cloudflared(tmp_path, reader) | own):
        assert (tmp_path / "settings").read_text() == "TUNNEL_TRANSPORT_PROTOCOL=http2\n"


def test_a_cloudflared_that_exits_early_gives_its_last_words(tmp_path):
    words = 'failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel": no route'
    failing = cloudflared(tmp_path, f"echo starting; echo '{words}' >&2; exit 1")
    assert words in refusal("white", "--port", 0, "--tunnel", env=failing)


def test_a_tunnel_that_ends_later_is_reported_and_the_server_stays(tmp_path):
    brief = cloudflared(tmp_path, f"{ANNOUNCE} echo 'ERR lost the edge' >&2")
    with serving("white", "--tunnel", env=brief) as server:
        eventually(lambda: "lost the edge" in server.log)
        assert httpx.get(f"{server.url}/health", timeout=60).status_code == 200


def test_a_missing_or_broken_cloudflared_names_the_cure(tmp_path):
    program = tmp_path / "cloudflared"
    arguments = ("white", "--port", 0, "--tunnel")
    assert "needs cloudflared" in refusal(*arguments, env={"WEBASSAY_CLOUDFLARED": program})
    program.write_bytes(b"\x7fELF for another processor")
    program.chmod(0o755)
    assert f"Cannot start {program}" in refusal(*arguments, env={"WEBASSAY_CLOUDFLARED": program})
