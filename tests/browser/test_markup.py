import pytest
from browsergym.utils.obs import prune_html
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from green_service.browser.read.markup import indented, pruned

TAGS = "div span p i a button input br img source pre textarea script style link table tr td ul li select option svg meta iframe ::before"
TEXT = st.lists(
    st.sampled_from(
        ["a", " ", "\n", "\xa0", "&", "&amp;", "< ", ">", "'", '"', "é", "<b>", "<!-- c -->"]
    ),
    max_size=4,
).map("".join)
ATTRIBUTES = st.dictionaries(
    st.sampled_from(["bid", "class", "value", "rel", "charset"]), TEXT, max_size=2
)


def element(tag, attributes, children):
    """As BrowserGym flattens a DOM: with nothing escaped, and every tag closed."""
    written = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f"<{tag}{written}>{''.join(children)}</{tag}>"


PAGES = st.recursive(
    TEXT,
    lambda inner: st.builds(
        element,
        st.sampled_from(TAGS.split()),
        st.just({"bid": "1"}) | ATTRIBUTES,
        st.lists(inner, max_size=3),
    ),
    max_leaves=12,
).map("<html><head></head><body>{}</body></html>".format)


@pytest.mark.parametrize("examples", [100, pytest.param(1000, marks=pytest.mark.sweep)])
def test_the_text_is_browsergyms(examples):
    @settings(max_examples=examples)
    @given(PAGES)
    def agrees(page):
        theirs = BeautifulSoup(page, "lxml").prettify()
        assert indented(page) == theirs
        assert pruned(theirs) == prune_html(theirs)

    agrees()
