"""Green behind a real proxy that cuts idle connections, as Cloudflare does after 100 s."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.deploy.tools import nginx
from tests.support.agents import click_the_button, scripted_agent
from tests.support.callers import (
    ended,
    events,
    request_for,
    result_in,
    rpc_body,
    send,
    sending,
    stream,
)
from tests.support.processes import eventually, free_port, started

pytestmark = pytest.mark.slow

# A stream pings every 15 s. Buffering stays on, which is nginx's default.
CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {
        listen 127.0.0.1:%d;
        location / {
            proxy_pass %s;
            proxy_http_version 1.1;
            proxy_read_timeout 25s;
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto $scheme;
        }
    }
}
"""


@pytest.fixture
def proxy(green, tmp_path):
    port = free_port()
    (tmp_path / "nginx.conf").write_text(CONFIG % (port, green.url))
    with started("-p", tmp_path, "-c", "nginx.conf", "-e", "stderr", command=[nginx()]) as server:
        server.url = f"http://127.0.0.1:{port}"

        def answers():
            assert server.process.poll() is None, server.log
            with suppress(httpx.TransportError):
                return httpx.get(f"{server.url}/health").is_success

        eventually(answers)
        yield server


def test_streams_and_polling_outlast_the_silence_that_cuts_a_blocking_call(proxy):
    card = httpx.get(f"{proxy.url}/.well-known/agent-card.json", timeout=60).json()
    assert card["url"] == proxy.url
    may_answer = threading.Event()

    def wait_then_click(step):
        may_answer.wait(200)
        return click_the_button(step)

    with scripted_agent(wait_then_click) as agent, ThreadPoolExecutor() as threads:
        request = request_for(agent, tasks="miniwob.click-test", step_timeout=250)
        streamed = threads.submit(list, stream(proxy, request))
        aliased = threads.submit(list, events(f"{proxy.url}/sendMessageStream", sending(request)))
        polled = send(proxy, request, blocking=False)
        try:
            eventually(lambda: len(agent.steps) == 3)
            # Both streams fell silent before this call began, so they wait for longer than it does.
            blocking = rpc_body("message/send", sending(request, blocking=True))
            assert httpx.post(proxy.url, json=blocking, timeout=200).status_code == 504
            assert not ended(proxy, polled)
        finally:
            may_answer.set()
        assert streamed.result()[-1]["status"]["state"] == "completed"
        assert aliased.result()[-1]["task"]["artifacts"][0]["data"]["score"] == 1
        assert result_in(eventually(lambda: ended(proxy, polled)))["score"] == 1
