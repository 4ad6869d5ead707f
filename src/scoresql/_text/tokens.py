"""Just enough reading of SQL to tell its code from its quoted text and comments."""

import re
from collections.abc import Iterator
from itertools import accumulate

from scoresql._arguments import several
from scoresql._errors import ScoreSqlError
from scoresql._fragments import Sql
from scoresql._text.dialects import Dialect, wrapped


def tokens(text: str, dialect: Dialect) -> Iterator[tuple[str, str]]:
    """Each piece of the text with its kind. Joined, the pieces are the text."""
    pattern = rf"""
        (?P<quoted>{dialect.more_quoting}|'(?:[^']|'')*'|"(?:[^"]|"")*")
        | (?P<comment>--[^\r\n]*|/\*.*?\*/)
        | (?P<space>\s+)
        | (?P<parameter>(?<![\w:'"]):[^\W\d]\w*)
        | (?P<code>\w[\w$]*|.)
    """
    for match in re.finditer(pattern, text, re.VERBOSE | re.DOTALL):
        yield str(match.lastgroup), match[0]


def without_blank_lines(text: str, dialect: Dialect, indent: str = "") -> str:
    """Blank lines end a statement in SQL*Plus. Quoted text stays as it is."""
    return "".join(
        piece if kind == "quoted" else re.sub(r"\s*\n", f"\n{indent}", piece)
        for kind, piece in tokens(text, dialect)
    ).strip()


def inlined(fragment: Sql, dialect: Dialect) -> str:
    """The user's SQL with its values written in, fit to stand inside another statement."""
    pieces = list(tokens(fragment.text, dialect))
    while pieces and (pieces[-1][0] in ("space", "comment") or pieces[-1][1] == ";"):
        pieces.pop()
    code = [piece for kind, piece in pieces if kind == "code"]
    depths = [0, *accumulate((piece == "(") - (piece == ")") for piece in code)]
    if {";", "'", '"'} & set(code) or min(depths) < 0 or depths[-1] or not pieces:
        raise ScoreSqlError(
            f"{fragment.text!r} must be one query or expression, its quotes and brackets closed."
        )
    named = {piece[1:] for kind, piece in pieces if kind == "parameter"}
    if missing := sorted(named - set(fragment.values)):
        raise ScoreSqlError(f"No value for :{missing[0]}. Pass it: Sql(..., {missing[0]}=...).")
    if unused := sorted(set(fragment.values) - named):
        raise ScoreSqlError(f"{fragment.text!r} has no :{unused[0]} outside quotes and comments.")
    text = "".join(
        _value(piece[1:], fragment, dialect) if kind == "parameter" else piece
        for kind, piece in pieces
    )
    return without_blank_lines(text, dialect, indent=" " * 8)


def _value(name: str, fragment: Sql, dialect: Dialect) -> str:
    value = fragment.values[name]
    literals = [dialect.literal(item) for item in several(value)]
    if not literals:
        raise ScoreSqlError(f"The list for :{name} is empty, which SQL cannot say. Leave it out.")
    is_list = hasattr(value, "__len__") and not isinstance(value, str)
    return f"({wrapped(literals)})" if is_list else literals[0]


def split_with(query: str, dialect: Dialect) -> tuple[str, str]:
    """A query's leading named subqueries, without the word WITH, and the rest of it."""
    pieces = list(tokens(query, dialect))
    words = [
        (place, piece.upper())
        for place, (kind, piece) in enumerate(pieces)
        if kind in ("code", "quoted")
    ]
    if words[0][1] != "WITH":
        return "", query
    depth, last, has_body = 0, 0, False
    for index, (place, word) in enumerate(words[1:], 1):
        previous = words[index - 1][1]
        if depth == 0 and has_body and (word == "SELECT" or (previous, word) == (")", "(")):
            texts = [piece for _, piece in pieces]
            return "".join(texts[words[0][0] + 1 : last + 1]).strip(), "".join(texts[place:])
        has_body = has_body or (previous, word) == ("AS", "(")
        depth += (word == "(") - (word == ")")
        last = place
    raise ScoreSqlError("The source begins with WITH, but no SELECT follows its subqueries.")
