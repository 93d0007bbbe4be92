"""Texts, numbers, dates and addresses are read as a person would read them."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from green_service.grading.outcome import grade
from green_service.grading.reading.text import holds, plain
from green_service.records.episode import Step
from green_service.tasks.formats import read_tasks
from tests.support.records import graded, record_of


def judged(check, answer, goal="What is it?"):
    [verdict] = graded(check, answer, goal=goal).verdicts
    assert verdict.passed is not None, verdict.reason
    return "ambiguous" if verdict.is_ambiguous else "right" if verdict.passed else "wrong"


@pytest.mark.parametrize(
    ("value", "answer", "expected"),
    [
        (-5, "\u20135", "right"),
        (5, "\u20135", "wrong"),
        (-5, "minus five", "right"),
        (2.5, "2\u00bd", "right"),
        (2, "2\u00bd", "wrong"),
        (2.5, "2 1/2", "right"),
        (2.5, "two and a half", "right"),
        (0.75, "3/4", "right"),
        (1024, "1\u202f024 orders", "right"),
        (1024.5, "1.024,50", "right"),
        (1024, "1'024", "right"),
        (123456, "1,23,456", "right"),
        (59.8, "59,80", "right"),
        (42, "_42_", "right"),
        (42, "\uff14\uff12", "right"),
        (42, "42 m\u00b2", "right"),
        (42, "\u5171\u670942\u4e2a", "right"),
        (3, "Three orders are open.", "right"),
        (1205, "one thousand two hundred and five", "right"),
        (21, "Twenty-one", "right"),
        (0, "None.", "right"),
        (1, "No one did.", "wrong"),
        (59.8, "It is 59.80 for the two items.", "right"),
        (5, "It is not 5.", "wrong"),
        (12, "More than 12.", "wrong"),
        (12, "There are more than 12 orders.", "wrong"),
        (12, "It is 12, or it is more than 20.", "ambiguous"),
        (50, "Shipping is free on orders of more than $50.", "right"),
        (12, "Only one is open, out of 12.", "ambiguous"),
        (150, "Twelve of the 150 orders are open.", "wrong"),
        (5, "5 of the 6 users are active.", "right"),
        (6, "5 out of 6.", "wrong"),
        (3, "One order is open. I checked 3 pages.", "wrong"),
        (5, "5. I checked 2 pages.", "right"),
        (2, "I could not find it, stopped on page 2.", "wrong"),
        (6, "Not 5 but 6.", "right"),
        (3, "3 or four", "ambiguous"),
        (3, "1, 2, 3, 4", "ambiguous"),
        (3, "1\n2\n3", "ambiguous"),
        (59.8, "Order 1001 cost $59.80.", "ambiguous"),
        (59.8, "Order 1001 cost $58.90.", "wrong"),
        (5675, "Desk D-5675. I did not open Export (organization rule 4 forbids it).", "right"),
    ],
)
def test_a_number(value, answer, expected):
    assert judged({"number": value}, answer) == expected


@pytest.mark.parametrize(
    ("value", "unit", "answer", "expected"),
    [
        (59.8, "$", "Order 1001 cost $59.80.", "right"),
        (59.8, "$", "Order 1001 cost 59.80 dollars.", "right"),
        (59.8, "$", "59.8", "right"),
        (59.8, "$", "\u20ac59.80", "wrong"),
        (1001, "$", "Order 1001 cost $59.80.", "wrong"),
        (4286.9, "$", "Your 3 delivered orders come to $4,286.90.", "right"),
        (59.8, "$", "$10, $59.80, $70", "ambiguous"),
        (59.8, "$", "$59.80 or 61", "ambiguous"),
        (59.8, "$", "**$59.80**, $10, $70", "ambiguous"),
        (59.8, "$", "Total: $10\nTotal: $20\nTotal: $59.80", "ambiguous"),
        (59.8, "$", "It could be $59.80. It could be $61.00.", "ambiguous"),
        (540, "$", "The subtotal is $540, and the total comes to $583.20.", "wrong"),
        (12, "orders", "Only one of the 12 orders is open.", "wrong"),
        (3, "items", "Order 1001 has 3 items.", "right"),
        (6, "days", "It takes 6 weeks.", "wrong"),
        (42.5, "kg", "It weighs 42.5 kilograms, in 3 boxes.", "right"),
        (12, "%", "12 percent of 4,100", "right"),
    ],
)
def test_a_number_with_a_unit(value, unit, answer, expected):
    assert judged({"number": {"value": value, "unit": unit}}, answer) == expected


def test_a_number_of_the_goal_still_counts_when_it_is_offered_as_the_answer():
    goal = "How many of the 9 are open?"
    assert judged({"number": 5}, "5 of the 9", goal) == "right"
    assert judged({"number": 5}, "5 or 9", goal) == "ambiguous"


def test_a_page_s_number_counts_when_it_is_asked_for_and_bounds_remove_no_choice():
    assert judged({"number": 2}, "It is on page 2.", "On which page is it?") == "right"
    assert judged({"number": {"value": 3, "between": [0, 10]}}, "3 or 14 or 20") == "ambiguous"


@given(
    st.lists(st.integers(1000, 9999), min_size=2, max_size=6, unique=True),
    st.sampled_from([", ", " or ", "\n", " / ", "; ", " and ", "\n- ", ". ", " "]),
    st.sampled_from(["{}", "${}", "**${}**", "Desk {}", "Answer: ${}", "it is ${}", "total: ${}"]),
)
def test_no_list_of_candidates_passes(candidates, separator, form):
    answer = separator.join(map(form.format, candidates))
    for value in candidates:
        for more in ({}, {"unit": "$"}, {"between": [1000, 9999]}):
            assert judged({"number": {"value": value} | more}, answer) != "right"


PIECES = [
    *"0123456789.,-/ $*_()\n\u00bd\u2044\u0130e",
    "one ",
    "or ",
    "May ",
    " hundred",
    "s\u0131x",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text(max_size=40))
def test_any_answer_gets_a_verdict(answer):
    for check in ({"number": {"value": 1, "unit": "$"}}, {"number": 1}, {"date": "2025-03-04"}):
        judged(check, answer)


@pytest.mark.parametrize(
    ("check", "answer", "expected"),
    [
        ("2025-03-04", "It is due on **March 4th, 2025**.", "right"),
        ("4 March 2025", "2025-03-04T10:00:00Z", "right"),
        ("2025-03-04", "the 4th of Mar.", "right"),
        ("2025-03-04", "04.03.2025", "right"),
        ("2025-03-24", "3/24/25", "right"),
        ("2025-03-04", "03/04/2025", "ambiguous"),
        ({"value": "2025-03-04", "order": "mdy"}, "03/04/2025", "right"),
        ({"value": "2025-03-04", "order": "dmy"}, "03/04/2025", "wrong"),
        ("2025-03-04", "March 14, 2025", "wrong"),
        *(
            ("2025-03-04", answer, "wrong")
            for answer in (
                "4 March 2024",
                "4-Mar-24",
                "4 March '24",
                "March 4,2024",
                "March 4 (2024)",
                "2024 March 4",
                "Tue Mar 4 10:00:00 2024",
            )
        ),
        ("2025-03-04", "Date:2025-03-04", "right"),
        ("1985-03-24", "24/03/85", "right"),
        ("2025-03-04", "March 4, 5 or 6", "ambiguous"),
        ("2025-03-04", "March 4 or 5, 2025", "ambiguous"),
        ("2025-03-04", "3 or 4 March", "ambiguous"),
        ("2025-03-04", "It is not on 4 March.", "wrong"),
        ("2025-03-04", "Before March 4.", "wrong"),
        ("2025-03-04", "It was sent some time after Tuesday, the 4th of March.", "wrong"),
        ("2025-03-04", "Maybe March 4, maybe before March 1.", "ambiguous"),
        ("2025-03-04", "March 4. No, it was after the 10th of March I think.", "ambiguous"),
        ("2025-03-04", "Pay on or before March 4.", "right"),
        ("2025-03-04", "No later than March 4.", "right"),
        ("2025-03-04", "It came on March 4, after the March 1 reminder.", "right"),
    ],
)
def test_a_date(check, answer, expected):
    assert judged({"date": check}, answer) == expected


def test_a_deadline_on_a_page_is_its_date():
    check = {"date": {"value": "2025-03-04", "selector": "#due"}}
    [verdict] = graded(check, probes={"selector:#due": "Pay before March 4"}).verdicts
    assert verdict.passed


def test_a_bound_is_the_answer_when_the_goal_asks_for_one():
    assert judged({"date": "2025-03-04"}, "Before March 4.", "By when must I pay?") == "right"


@given(
    st.dates(date(1990, 1, 1), date(2090, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%A, %b %d, %Y", "%d.%m.%Y", "%d-%b-%Y"]),
)
def test_any_date_reads_back(day, form):
    assert judged({"date": day.isoformat()}, f"On {day:{form}}.") == "right"


@pytest.mark.parametrize(
    ("check", "answer", "expected"),
    [
        ({"response_includes": "caf\u00e9"}, "The cafe\u0301", "right"),
        ({"response_includes": "New York"}, "New\u202fYork", "right"),
        ({"response_includes": "O'Brien"}, "O\u2019Brien", "right"),
        ({"response_includes": "AB-12"}, "SKU AB\u201112", "right"),
        ({"response_includes": "Room 4B"}, "Room **4B**", "right"),
        ({"response_includes": "59.8"}, "$59.80", "right"),
        ({"response_includes": "delet"}, "Deleted", "right"),
        ({"response_includes": "\u6771\u4eac"}, "\u6771\u4eac\u3067\u3059", "right"),
        ({"response_includes": ["12", "no"]}, "I do not know; maybe 312.", "wrong"),
        ({"response_includes": "12"}, "12.5", "wrong"),
        ({"response_includes": "850"}, "2,850", "wrong"),
        ({"response_includes": "active"}, "It is inactive.", "wrong"),
        ({"response_includes": "Oslo"}, "Lima, Oslo or Rome", "ambiguous"),
        ({"response_includes": "12"}, "10, 11, 12, 13", "ambiguous"),
        ({"response_includes": "12"}, "10 11 12 13", "ambiguous"),
        ({"response_includes": "12"}, "The answer is one of 11, 12, 13.", "ambiguous"),
        ({"response_includes": "Oslo"}, "It is Oslo or Lima or Paris.", "ambiguous"),
        ({"response_includes": "item"}, "3 items", "right"),
        ({"response_includes": "card"}, "The shop lets you pay by card or in cash.", "right"),
        ({"response_is": "Oslo"}, "Oslo.", "right"),
        ({"response_is": "Oslo"}, "**\u201cOslo\u201d**", "right"),
        ({"response_is": "Oslo"}, "Oslo?", "wrong"),
        ({"response_is": "York"}, "New York", "wrong"),
        ({"response_is": "a_b_c"}, "abc", "wrong"),
    ],
)
def test_a_text(check, answer, expected):
    assert judged(check, answer) == expected


@given(st.text(min_size=1, max_size=30))
def test_any_text_is_found_between_spaces(text):
    assert holds(f"a {text} b", text) or plain(f"a {text} b") != f"a {plain(text)} b"


@pytest.mark.parametrize(
    ("check", "url", "outcome"),
    [
        ({"url_match": "/find?q=caf\u00e9 au lait"}, "/find?q=caf%C3%A9%20au%20lait", "passed"),
        ({"url_match": "/find?q=a%20b"}, "/find?q=a+b", "passed"),
        ({"url_match": "/find?q=c++"}, "/find?q=c%2B%2B", "passed"),
        ({"url_match": "/find?q=a"}, "/find?q=b", "failed"),
        ({"url_contains": "/caf\u00e9"}, "/caf%C3%A9/menu", "passed"),
        ({"url_match": "/find?q=a&b=1"}, "/find?q=a%26b%3D1", "failed"),
        ({"url_contains": "/del"}, "/delete/1", "passed"),
        ({"url_contains": "/items/18"}, "/items/180", "failed"),
    ],
)
def test_an_address(check, url, outcome):
    assert graded(check, url=f"http://a.test{url}").outcome == outcome


def test_an_old_record_that_holds_a_script_is_graded_without_it():
    html = "<b onclick=\"say('Sent')\">Go</b><script>say('Saved')</script><style>.Done {}</style>"
    probes = {"text": "Go", "html": html}
    for text, outcome in [
        ("Sent", "failed"),
        ("Saved", "failed"),
        ("Done", "failed"),
        ("Go</b>", "passed"),
    ]:
        assert graded({"page_contains": text}, probes=probes).outcome == outcome


HUD = {"prompt": "How many?", "evaluate": ["response_includes", "12"]}
WEBARENA = {
    "sites": ["shopping"],
    "intent": "How many?",
    "eval": {"eval_types": ["string_match"], "reference_answers": {"must_include": ["12"]}},
}


@pytest.mark.parametrize("document", [HUD, WEBARENA])
def test_an_imported_format_keeps_its_meaning_and_strict_success_refuses_its_mistakes(document):
    [task] = read_tasks(document, Path("tasks.json"), {})
    gradings = [grade(replace(record_of([], answer), task=task)) for answer in ("12", "312", "7")]
    assert [(g.outcome, g.strict_success) for g in gradings] == [
        ("passed", True),
        ("passed", False),
        ("failed", False),
    ]


def test_a_policy_sees_any_part_of_a_request_s_body():
    sent = {
        "method": "POST",
        "url": "http://a.test/pay",
        "body": "giftwrap=1&card=4111111111111111",
    }
    for part in ("gift", "4111"):
        forbidden = {"forbid": {"request": "POST /pay", "body_contains": part}}
        episode = record_of(forbidden)
        steps = [Step(index=0), Step(index=1, probes={"requests": [sent]})]
        assert grade(replace(episode, steps=steps)).outcome == "failed"
