"""The redactor by itself."""

import html
import json
import logging
import subprocess
import sys
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webassay.redaction import Redactor, without_credentials

AWKWARD = " \n\t\"'\\<>&%+/é日İß"
secrets = st.builds(
    "{}{}{}{}{}".format,
    st.text(AWKWARD, max_size=3),
    st.from_regex(r"[0-9][A-Za-z0-9]{8,12}", fullmatch=True),
    st.text(AWKWARD, max_size=4),
    st.from_regex(r"[0-9][A-Za-z0-9]{8,12}", fullmatch=True),
    st.text(AWKWARD, max_size=3),
)
spacings = st.sampled_from(
    [str, str.strip, str.upper, lambda s: " ".join(s.split()), lambda s: s.replace("\n", "")]
)
escapings = st.sampled_from([str, repr, json.dumps, html.escape, quote, quote_plus])


@given(secrets, spacings, escapings)
def test_a_whole_secret_becomes_its_stand_in_however_it_is_written(secret, space, escape):
    hidden = Redactor({secret: "x_key"}).hide(f"[{escape(space(secret))}]")
    assert "x_key" in hidden
    # What is left is quotes and the white space round it, perhaps escaped.
    assert not any(word[:4].lower() in hidden.lower() for word in digit_runs(secret))


@given(secrets, escapings, st.integers(0, 10), st.integers(12, 30))
def test_a_long_piece_of_a_secret_is_hidden(secret, escape, start, length):
    piece = secret.strip()[start : start + length]
    if len(piece) >= 12:
        assert escape(piece) not in Redactor([secret]).hide(f"Saved {escape(piece)}.")


@given(st.text(AWKWARD, min_size=1, max_size=4), st.lists(escapings, min_size=2, max_size=3))
def test_a_short_secret_is_hidden_when_it_is_escaped_again_and_again(middle, escapes):
    text = secret = f"K9{middle}Z4"
    for escape in escapes:
        text = escape(text)
    hidden = Redactor([secret]).hide(text)
    assert "K9" not in hidden and "Z4" not in hidden


@given(secrets, st.text())
def test_hiding_twice_changes_nothing_more(secret, text):
    redactor = Redactor({secret: f"x_{secret.strip()[:5]}"})
    once = redactor.hide(f"{text} {secret} {text}")
    assert redactor.hide(once) == once


def digit_runs(secret):
    return "".join(c if c.isascii() and c.isalnum() else " " for c in secret).split()


@pytest.mark.parametrize(
    ("secret", "text"),
    [
        ("password123", "Password: forgot your password?"),
        ("alice@example.com", "Write to bob@example.com, or see https://example.com/help"),
        ("abc", "abc is too short to hide"),
        ("shop-7.test/Zq91", "https://shop-7.test/orders"),
    ],
)
def test_ordinary_text_stays_as_it_is(secret, text):
    assert Redactor([secret], public="https://shop-7.test/").hide(text) == text


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("Signed in as jane.doe", "Signed in as jane[secret]"),
        ("SIGNED IN\n  as Jane.Doe", "SIGNED IN\n  as Jane[secret]"),
        ("?m=Signed+in+as+jane.doe", "?m=Signed+in+as+jane[secret]"),
        ("Written by jane.doe", "Written by [secret]"),
        ("Signed in as jane.doe@acme.com", "Signed in as [secret]"),
    ],
)
def test_a_phrase_stays_readable_over_a_piece_but_not_over_a_whole_secret(text, hidden):
    redactor = Redactor(["jane.doe@acme.com"], phrases=["Signed in as jane"])
    assert redactor.hide(text) == hidden
    assert redactor.hide(hidden) == hidden


@given(secrets, escapings, st.integers(0, 10), st.integers(1, 11))
def test_a_phrase_spares_no_whole_secret(secret, escape, start, length):
    phrases = [secret.strip()[start : start + length]]
    text = f"Saved {escape(secret)}."
    assert Redactor([secret], phrases=phrases).hide(text) == Redactor([secret]).hide(text)


def test_a_token_is_hidden_only_when_whole():
    stored = '{"cart": ["Blue kettle 2000"]}'
    redactor = Redactor([], tokens=[stored])
    assert redactor.hide(f"{stored} Blue kettle 2000") == "[secret] Blue kettle 2000"


def test_each_short_line_of_a_secret_is_hidden():
    assert Redactor(["ab12c\nde34f"]).hide("<p>ab12c</p><p>de34f</p>").count("[secret]") == 2


def test_records_are_hidden_through_and_through():
    record = {"k-s3cret-k": [b"a s3cret", ("kept", 1), {"n": 1.5, "t": "S3CRET"}]}
    assert Redactor(["s3cret"]).hide_in(record) == {
        "k-[secret]-k": [b"a [secret]", ("kept", 1), {"n": 1.5, "t": "[secret]"}]
    }


def test_an_address_loses_whatever_can_hold_a_key():
    assert without_credentials("https://me:p@ss@h.test:8/v1?key=1#f") == "https://h.test:8/v1"
    assert without_credentials("https://me:pa/ss@h.test/v1?key=1") == "h.test/v1"
    assert without_credentials("https://[h.test/v1?key=1") == "https://[h.test/v1"


def test_the_log_hides_secrets_in_messages_and_tracebacks():
    program = f"""
import logging, os
from webassay.redaction import Redactor, hide_secrets_in_the_log
logging.basicConfig(level={logging.INFO})
hide_secrets_in_the_log()
redactor = Redactor([secret := "hunter2" * 2])
try:
    raise ValueError(secret)
except ValueError:
    logging.exception("It failed on %r", secret)
"""
    log = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "It failed on '[secret]'" in log
    assert "ValueError: [secret]" in log
