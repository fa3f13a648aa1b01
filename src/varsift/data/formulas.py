"""Reading a formula. formulaic parses it; the columns are made by varsift's own recipes."""

import re
from itertools import groupby
from typing import NamedTuple

lazy from formulaic import Formula as Parser
lazy from formulaic.errors import FormulaicError
lazy from formulaic.parser.algos.tokenize import tokenize

from varsift.data.names import Names
from varsift.data.terms import Source
from varsift.errors import InputError, unknown_name

type Terms = list[tuple[Source, ...]]

QUOTED = r"`[^`]*`|'[^']*'|\"[^\"]*\""
# In Python, R's power sign would be an exclusive or, which also binds differently.
FROM_R = {"^": "**", "as.factor(": "factor(", "TRUE": "True", "FALSE": "False"}
IN_R = re.compile(rf"{QUOTED}|\^|\bas\.factor\(|(?<=[=,])\s*(TRUE|FALSE)\b")


class Formula(NamedTuple):
    response: Source
    terms: Terms
    intercept: bool


def parse_formula(text: str, names: Names, usable: list[int]) -> Formula:
    """A "." stands for the `usable` columns, less any that the response uses."""
    in_python = IN_R.sub(lambda match: FROM_R.get(match[1] or match[0], match[0]), text)
    side = rf"((?:{QUOTED}|[^~|])++)"
    if not (sides := re.fullmatch(rf"{side}~{side}", in_python.strip())):
        raise InputError(f"the formula {text!r} must have the form response ~ terms")
    left, right = sides[1].strip(), sides[2]
    # As in R, the left side is arithmetic: "after - before" is a difference.
    is_name = left in names or re.fullmatch(r"`[^`]*`|[\w.]+", left)
    response = Source(left.strip("`")) if is_name else Source(left, is_column=False)
    try:
        tokens = list(tokenize(right))
        for token in tokens:  # a misspelt name after a minus sign would leave its column in
            if token.kind is token.Kind.NAME and token.token not in names:
                raise unknown_name("column", token.token, names)
        dot = [names[j] for j in usable] if any(token.token == "." for token in tokens) else []
        inputs = response.inputs
        found = _with_dot(right, [name for name in dot if name not in inputs])
    except (FormulaicError, SyntaxError) as error:
        reason = getattr(error, "msg", None) or str(error).splitlines()[0]
        raise InputError(f"the formula {text!r} can't be read: {reason}") from None
    constant = (Source("1", is_column=False),)
    terms = [term for term in found if term != constant]
    if (response,) in terms:
        raise InputError(f"the response {response.text!r} is also on the right of the formula")
    return Formula(response, terms, len(terms) < len(found))


def _parse(right: str, dot: list[str]) -> Terms:
    parsed = Parser(f"`~` ~ {right}", _context={"__formulaic_variables_available__": dot})
    return [
        tuple(Source(factor.expr, factor.eval_method.value == "lookup") for factor in term.factors)
        for term in parsed.rhs
    ]


def _with_dot(right: str, dot: list[str]) -> Terms:
    """Parsing is slow, so two names stand for each run of names that the text doesn't mention."""
    stand_ins, runs = [], {}
    for is_mentioned, group in groupby(dot, lambda name: name in right):
        run = list(group)
        stand_ins += run if is_mentioned else run[:2]  # two, so that crossing them shows
        if len(run) > 2 and not is_mentioned:
            runs[Source(run[1])] = [(Source(name),) for name in run[1:]]
    terms = _parse(right, stand_ins)
    if any(len(term) > 1 and not runs.keys().isdisjoint(term) for term in terms):
        return _parse(right, dot)
    return [each for term in terms for each in runs.get(term[0], [term])]
