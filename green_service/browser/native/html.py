"""Writes a snapshot of the DOM as the pruned HTML that an agent reads."""

from collections.abc import Set

from green_service.browser.engine.cdp import Json
from green_service.browser.native.snapshot import read_attributes
from green_service.browser.read.markup import Pruner

_ELEMENT_TYPE = 1
_TEXT_TYPE = 3


def pruned_html(dom: Json, operable: Set[str]) -> str:
    """Returns the HTML in BrowserGym's form. The page's text is escaped, and so stays text."""
    printer = Pruner(operable)
    _print_document(dom, 0, printer)
    return printer.close()


def _print_document(dom: Json, document_index: int, printer: Pruner) -> None:
    strings = [*dom["strings"], ""]  # Index -1 stands for no string.
    nodes = dom["documents"][document_index]["nodes"]
    frames = nodes["contentDocumentIndex"]
    inner_documents = dict(zip(frames["index"], frames["value"], strict=True))
    open_elements: list[tuple[int, str]] = []
    names = ("parentIndex", "nodeType", "nodeName", "nodeValue", "attributes")
    columns = zip(*(nodes[name] for name in names), strict=True)
    for index, (parent, kind, name, text, pairs) in enumerate(columns):
        while open_elements and open_elements[-1][0] > parent:
            printer.end(open_elements.pop()[1])
        tag = strings[name].lower()
        if kind == _TEXT_TYPE:
            printer.data(strings[text].replace("\n", " "))
        elif kind == _ELEMENT_TYPE and not tag.startswith("::"):
            attributes = read_attributes(pairs, strings).items()
            printer.start(tag, {name: value.replace("\n", " ") for name, value in attributes})
            open_elements.append((index, tag))
            if index in inner_documents:
                _print_document(dom, inner_documents[index], printer)
    while open_elements:
        printer.end(open_elements.pop()[1])
