"""The one normalisation of text, and the one way to look for a text in another."""

import re
import unicodedata

import regex

_PLAIN_CHARACTERS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc\u2032\u2039\u203a", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    # The soft hyphen, spaces of no width, and marks of direction.
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\u2066\u2067\u2068\u2069\ufeff", "")
)
_SMALL_FRACTION = re.compile(r"(?<=\d)(?=[\u00bc-\u00be\u2150-\u215e])")
_RAISED_DIGITS = re.compile(r"([\u00b2\u00b3\u00b9\u2070\u2074-\u2079]+)")
_LINK = re.compile(r"\[([^\[\]\n]{1,300})\]\(([^()\s]{1,2000})\)")
_FENCE = re.compile(r"^ ?```\w*$", re.MULTILINE)
_HEADING_OR_QUOTE = re.compile(r"^ ?(?:#{1,6}|>) ", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,3}|`{1,3})(?=\S)(.{1,500}?)(?<=\S)\1(?![\w*])")
_DEEPEST_EMPHASIS = 3
_FINAL_PUNCTUATION = " .!,;:\u3002"

# The browser wrote this markup, so each attribute's value is in double quotes, and holds none.
_CODE_ELEMENT = re.compile(r"(<(script|style)\b[^>]*>).*?(</\2>|\Z)", re.DOTALL)
_CODE_ATTRIBUTE = re.compile(
    r"""( (?:on[a-z]+|srcdoc|(?:@|x-on:|v-on:|hx-on:)[\w.:-]+)="| href="javascript:)[^"]*"""
)

_LONGEST_SHORT_WORD = 4
_OPPOSITE = re.compile(r"(?<![^\W\d])(?:un|in|im|il|ir|de|dis|non-?)$", re.IGNORECASE)
_NUMBER_BEGUN = re.compile(r"(?:\d\.?|(?<![\w-])-)$")
_GROUP_BEGUN = re.compile(r"(?<!\d)\d{1,3},$")
_GROUP = re.compile(r"\d{1,3}(?!\d)")


def plain_lines(text: str) -> str:
    """Returns the text with one form for each letter, space, quote and dash. Lines stay apart."""
    if not text.isascii():
        # Unicode's compatible form alone would make 21/2 of two and a half, and 102 of ten squared.
        parts = _RAISED_DIGITS.split(_SMALL_FRACTION.sub(" ", text))
        parts[::2] = [unicodedata.normalize("NFKC", part) for part in parts[::2]]
        text = "".join(parts).translate(_PLAIN_CHARACTERS)
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "\n".join(line for line in lines if line)


def plain(text: str) -> str:
    """Returns the text in the form of `plain_lines`, on one line."""
    return plain_lines(text).replace("\n", " ")


def without_markdown(text: str) -> str:
    """Returns the plain lines of a message, as they read once its markdown has been rendered."""
    text = _HEADING_OR_QUOTE.sub("", _FENCE.sub("", plain_lines(text)))
    text = _LINK.sub(r"\1", text)
    for _ in range(_DEEPEST_EMPHASIS):
        text = _EMPHASIS.sub(r"\2", text)
    return text.strip()


def bare(text: str) -> str:
    """Returns a short answer on one line, less its markdown, outer quotes and final punctuation."""
    whole = plain(without_markdown(text))
    stripped = whole.rstrip(_FINAL_PUNCTUATION)
    if len(stripped) > 2 and stripped[0] == stripped[-1] and stripped[0] in "'\"":
        stripped = stripped[1:-1].strip().rstrip(_FINAL_PUNCTUATION)
    return stripped or whole


def without_code(html: str) -> str:
    """Returns a page's HTML with its scripts, styles and event handlers emptied."""
    return _CODE_ATTRIBUTE.sub(r"\1", _CODE_ELEMENT.sub(r"\1\3", html))


def holds(
    text: str, wanted: str, *, any_case: bool = False, is_data: bool = False, in_words: bool = True
) -> bool:
    """Returns whether a text holds another, once both are plain.

    A number is not found inside a longer one. With `is_data`, a comma parts two numbers, as in CSV.
    Unless `in_words` is false, a short word is not found inside another either, nor a word inside
    its opposite, as "active" is in "inactive".
    """
    text, wanted = plain(text), plain(wanted)
    if not wanted:
        return True
    flags = regex.IGNORECASE | regex.FULLCASE if any_case else 0
    for found in regex.finditer(regex.escape(wanted), text, flags=flags, overlapped=True):
        before = text[max(0, found.start() - 8) : found.start()]
        after = text[found.end() : found.end() + 40]
        if _begins_in_a_number(before, found[0], is_data):
            continue
        if _ends_in_a_number(found[0], after, is_data):
            continue
        if in_words and is_data and found[0][-1].isalpha() and after[:1].isdigit():
            continue  # In data, clerk2 is another name than clerk.
        if not (in_words and _is_part_of_a_word(before, found[0], after)):
            return True
    return False


def _begins_in_a_number(before: str, found: str, is_data: bool) -> bool:
    is_later_group = not is_data and _GROUP_BEGUN.search(before) and _GROUP.match(found)
    return found[0].isdigit() and bool(_NUMBER_BEGUN.search(before) or is_later_group)


def _ends_in_a_number(found: str, after: str, is_data: bool) -> bool:
    if not found[-1].isdigit():
        return False
    if re.search(r"(?<![\d.])\d*\.\d+$", found[-40:]):
        return bool(re.match(r"0*[1-9]|\.\d", after))  # 59.8 is in 59.80.
    is_earlier_group = after[:1] == "," and _GROUP.match(after, 1) and not is_data
    has_few_digits = not re.search(r"\d{4}$", found)
    return bool(re.match(r"\d|\.0*[1-9]", after) or (is_earlier_group and has_few_digits))


def _is_part_of_a_word(before: str, found: str, after: str) -> bool:
    if found[0].isalpha() and _OPPOSITE.search(before):
        return True
    if _is_short(regex.match(r"\p{L}+", found)) and _run_together(before[-1:], found[0]):
        return True
    is_plural = re.search(r"[a-z]{4}$", found[-4:].lower()) and re.match(r"s\b", after)
    last_word = regex.search(r"(?r)\p{L}+$", found)
    return _is_short(last_word) and _run_together(found[-1], after[:1]) and not is_plural


def _is_short(word: "regex.Match[str] | None") -> bool:
    return word is not None and len(word[0]) <= _LONGEST_SHORT_WORD


def _run_together(left: str, right: str) -> bool:
    """Returns whether two neighbouring characters are letters of one word.

    A capital after a small letter begins a new word, as where a page sets two elements side by
    side. Scripts without capitals, such as Chinese, do not mark where their words end.
    """
    if left.islower():
        return right.islower()
    return left.isupper() and (right.islower() or right.isupper())
