import pytest

from webassay.actions import names_in
from webassay.protocol import Observation
from white_service.baseline.agent import BaselineAgent

DATE_GOAL = "Book 02/28/2031 and press Go."


def page(goal, *rows, subset="miniwob_all", **fields):
    return Observation(goal=goal, axtree_txt="\n".join(rows), actions=names_in([subset]), **fields)


def play(observation):
    """Ten steps on a page that never changes."""
    agent = BaselineAgent()
    return [agent.act(observation).action for _ in range(10)]


def until_finish(observation):
    actions = play(observation)
    return actions[: actions.index("finish()")]


def test_values_go_to_the_fields_that_their_labels_name():
    form = page(
        'Type the city "Oslo" and the name "O\'Neil", then press save.',
        "StaticText 'Name'",
        "[1] textbox ''",
        "[2] textbox 'City'",
        "[3] button 'Oslo'",
        "[4] button 'Save'",
    )
    assert until_finish(form) == ["fill('2', 'Oslo')", "fill('1', \"O'Neil\")", "click('4')"]


def test_a_quoted_name_is_matched_with_its_case():
    buttons = page('Click "Ok".', "[1] button 'ok'", "[2] button 'Okay'", "[3] button 'Ok'")
    assert until_finish(buttons) == ["click('3')"]


def test_html_supplies_an_id_that_the_tree_lacks():
    html = '<div bid="1">Read <span bid="2">\n more\n</span></div>'
    assert until_finish(page('Click "more".', "StaticText 'more'", pruned_html=html)) == [
        "click('2')"
    ]


def test_it_does_not_submit_a_form_that_it_does_not_understand():
    assert until_finish(page("Mix a shade of teal and press Submit.", "[1] button 'Submit'")) == []


def test_the_page_title_is_not_read():
    titled = page(DATE_GOAL, "RootWebArea 'May 2031'", "[1] textbox ''")
    assert until_finish(titled) == ["fill('1', '02/28/2031')"]


def test_a_failed_action_gets_one_more_try():
    failing = page("Click the button.", "[1] button 'Go'", last_action_error="Timeout")
    assert until_finish(failing) == ["click('1')", "click('1')"]


@pytest.mark.parametrize(
    ("shown", "subset", "action"),
    [
        ("February 2031", "miniwob_all", "click('5')"),
        ("April 2031", "miniwob_all", "click('2')"),
        ("December 2030", "miniwob_all", "click('3')"),
        ("December 2031", "miniwob_all", "keyboard_press('Control+PageUp')"),
        ("December 2031", "miniwob_liu18", "click('2')"),
    ],
)
def test_a_calendar_is_turned_with_the_actions_allowed(shown, subset, action):
    rows = ["[1] textbox ''", "[2] link 'Prev'", "[3] link 'Next'", f"StaticText '{shown}'"]
    calendar = page(DATE_GOAL, *rows, "[4] link '28'", "[5] link '28'", subset=subset)
    assert play(calendar)[0] == action
