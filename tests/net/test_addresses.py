"""The address guards, as pure functions: no connection is made."""

import pytest

from green_service.agents.card import reachable_url
from green_service.agents.transport import AgentAccess, check_agent_url
from green_service.net.addresses import literal, may_reach
from green_service.records.task import Reach
from webassay.errors import InputError


@pytest.mark.parametrize(
    "url",
    [
        "http://169.254.169.254/",
        "http://[fe80::1]/",
        "http://[::ffff:169.254.169.254]/",
        "http://[64:ff9b::a9fe:a9fe]/",
        "http://[fd00:ec2::254]/",
        "file:///etc/hostname",
        "gopher://127.0.0.1/",
        "127.0.0.1:8001",
        "http://user:hunter2@127.0.0.1/",
        "http://127.0.0.1/?key=hunter2",
        "http://[",
    ],
)
def test_a_participant_address_is_refused_without_being_repeated(url):
    with pytest.raises(InputError) as refusal:
        check_agent_url(url, AgentAccess())
    assert "hunter2" not in str(refusal.value)


def test_the_allow_list_takes_hosts_ports_and_patterns():
    access = AgentAccess(allowed_hosts=("white", "127.0.0.1:8080", "*.Example.com"))
    for url in ("http://white:9009", "http://127.0.0.1:8080/agent", "https://a.example.com"):
        check_agent_url(url, access)
    for url in ("http://127.0.0.1:8081", "https://example.com.evil.test", "http://whiter"):
        with pytest.raises(InputError, match="operator"):
            check_agent_url(url, access)


@pytest.mark.parametrize(
    ("host", "resolved", "allowed"),
    [
        ("public.test", "93.184.216.34", True),
        ("public.test", "127.0.0.1", False),
        ("public.test", "192.168.1.1", False),
        ("public.test", "::ffff:10.0.0.1", False),
        ("intranet.test", "192.168.1.1", True),
        ("intranet.test", "169.254.169.254", False),
    ],
)
def test_a_name_is_judged_by_what_it_resolves_to(host, resolved, allowed):
    reach = Reach(origins=["http://intranet.test"], public=True)
    assert may_reach(reach, (host, 80), literal(resolved)) is allowed


@pytest.mark.parametrize(
    ("advertised", "given", "dialled"),
    [
        ("http://0.0.0.0:9009/", "http://white:9009", "http://white:9009/"),
        ("http://localhost:8001/a2a", "https://t.example", "https://t.example/a2a"),
        ("http://[::]:9009", "http://127.0.0.1:8080/agent", "http://127.0.0.1:8080/agent/"),
        (
            "http://127.0.0.1:8080/agent",
            "http://127.0.0.1:8080/agent",
            "http://127.0.0.1:8080/agent",
        ),
        ("http://t.example/", "https://t.example", "https://t.example/"),
        ("https://api.example/rpc", "https://www.example", "https://api.example/rpc"),
    ],
)
def test_a_cards_bind_address_gives_way_to_the_one_that_the_user_gave(advertised, given, dialled):
    assert reachable_url(advertised, given) == dialled
