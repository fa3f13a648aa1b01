"""Reading a formula. formulaic parses it; the columns are made by varsift's own recipes."""

import re
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from varsift.data.terms import Source
from varsift.errors import InputError

Terms = list[tuple[Source, ...]]


class Formula(NamedTuple):
    response: Source
    terms: Terms
    intercept: bool


def parse_formula(text: str, dot: list[str]) -> Formula:
    """`dot` lists the columns that a "." stands for, less any that the response uses."""
    from formulaic import Formula as Parser
    from formulaic.errors import FormulaicError

    # R's power sign would be Python's exclusive or, which also binds differently.
    python_text = re.sub(r"(`[^`]*`|'[^']*'|\"[^\"]*\")|\^", lambda match: match[1] or "**", text)

    python_text = python_text.replace("as.factor(", "factor(")

    def parse(available: list[str]) -> tuple[Terms, ...]:
        try:
            parsed = Parser(python_text, _context={"__formulaic_variables_available__": available})
            return tuple(
                [
                    tuple(Source(f.expr, f.eval_method.value == "lookup") for f in term.factors)
                    for term in side
                ]
                for side in (parsed.lhs, parsed.rhs)
            )
        except SyntaxError as error:
            raise InputError(f"the formula {text!r} can't be read: {error.msg}") from None
        except FormulaicError as error:
            raise InputError(
                f"the formula {text!r} can't be read: {str(error).splitlines()[0]}"
            ) from None
        except AttributeError:
            raise InputError(f"the formula {text!r} must have the form response ~ terms") from None

    left, right = parse(["_"])
    if len(left) != 1 or len(left[0]) != 1:
        raise InputError(f"the formula {text!r} must have one response; for a sum, write I(a + b)")
    response = left[0][0]
    if any(Source("_") in term for term in right):
        right = _with_dot(parse, [name for name in dot if name not in response.inputs], text)
    constant = (Source("1", is_column=False),)
    terms = [term for term in right if term != constant]
    if (response,) in terms:
        raise InputError(f"the response {response.text!r} is also on the right of the formula")
    return Formula(response, terms, len(terms) < len(right))


def _with_dot(
    parse: Callable[[list[str]], tuple[Terms, ...]], names: list[str], text: str
) -> Terms:
    """Parsing is slow, so two names stand for each run of names that the text doesn't mention."""
    stand_ins, runs = [], {}
    for is_mentioned, group in groupby(names, lambda name: name in text):
        run = list(group)
        stand_ins += run if is_mentioned else run[:2]  # two, so that crossing them shows
        if len(run) > 2 and not is_mentioned:
            runs[Source(run[1])] = [(Source(name),) for name in run[1:]]
    terms = parse(stand_ins)[1]
    if any(len(term) > 1 and not runs.keys().isdisjoint(term) for term in terms):
        return parse(names)[1]
    return [each for term in terms for each in runs.get(term[0], [term])]
