"""The expressions in formulas: names, numbers, arithmetic and known transforms, and nothing else.

They are interpreted here, and never run as Python, so a formula or a saved model can't run code.
"""

import ast
import re
from collections.abc import Callable
from typing import Any

import numpy as np
lazy from formulaic.transforms import TRANSFORMS

from varsift.arrays import Floats
from varsift.data.table import Categories, Table
from varsift.errors import InputError, unknown_name

FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name)
    for name in [
        "abs",
        "arcsin",
        "arcsinh",
        "arctan",
        "ceil",
        "cos",
        "exp",
        "exp2",
        "expm1",
        "floor",
        "log",
        "log10",
        "log1p",
        "log2",
        "maximum",
        "minimum",
        "power",
        "sign",
        "sin",
        "sqrt",
        "square",
        "tan",
        "tanh",
    ]
}
LEARNED = ("bs", "cc", "center", "cr", "cs", "poly", "scale", "standardize")  # formulaic's
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
type Evaluator = Callable[[Table, dict[str, Any]], Any]


class Expression:
    """`inputs` are the columns that it reads; `learns` says that it has a fitted transform."""

    def __init__(self, text: str) -> None:
        self.text, self.learns = text, False
        self.inputs: list[str] = []
        self._quoted: list[str] = []
        try:
            tree = ast.parse(re.sub("`([^`]*)`", self._placeholder, text).strip(), mode="eval")
            self._evaluate = self._compile(tree.body)
        except (SyntaxError, RecursionError, ValueError, OverflowError) as error:
            if isinstance(error, InputError):
                raise
            raise self._refusal() from None

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Expression, (self.text,)

    def evaluate(self, table: Table, states: dict[str, Any]) -> Floats | Categories:
        """Categories, or numbers with a row for each column. Transforms learn into `states`."""
        try:
            with np.errstate(all="ignore"):
                value = self._evaluate(table, states)
                if isinstance(value, Categories):
                    return value
                return np.atleast_2d(value + np.zeros(table.n))
        except InputError:
            raise
        except (TypeError, ValueError, KeyError, IndexError) as error:
            raise InputError(
                f"{self.text} can't be computed: {str(error).splitlines()[0]}"
            ) from None

    def _refusal(self) -> InputError:
        return InputError(
            f"{self.text!r} is not made only of columns, numbers, arithmetic and known transforms; "
            "compute it as a column first"
        )

    def _placeholder(self, match: re.Match[str]) -> str:
        self._quoted.append(match[1])
        return f"__quoted{len(self._quoted) - 1}"

    def _column_name(self, node: ast.expr) -> str | None:
        match node:
            case ast.Name(name):
                return self._quoted[int(name[8:])] if name.startswith("__quoted") else name
            case ast.Attribute(left, right) if (prefix := self._column_name(left)) is not None:
                return f"{prefix}.{right}"  # as in R, where a dot is part of a name
            case ast.Call(ast.Name("Q"), [ast.Constant(str(name))], []):
                return name
        return None

    def _compile(self, node: ast.expr) -> Evaluator:
        if (name := self._column_name(node)) is not None:
            self.inputs.append(name)
            return lambda table, _: table.number(name)
        match node:
            case ast.Constant(int(number) | float(number)):
                return lambda *_, value=float(number): value
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return self._apply(OPERATORS[type(operator)], left, right)
            case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
                return self._apply(OPERATORS[type(sign)], operand)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as test], [ast.Constant(str(level))]):
                return self._is_level(self._categories(left), level, isinstance(test, ast.Eq))
            case ast.Compare(left, [test], [right]) if type(test) in OPERATORS:
                compare = OPERATORS[type(test)]
                return self._apply(
                    lambda a, b: np.where(np.isnan(a + b), np.nan, compare(a, b)), left, right
                )
            case ast.Call(ast.Name(function) | ast.Attribute(ast.Name("np"), function), arguments):
                return self._call(function, arguments, node.keywords)
        raise self._refusal()

    def _apply(self, function: Callable[..., Any], *nodes: ast.expr) -> Evaluator:
        operands = [self._compile(node) for node in nodes]
        if len(nodes) != getattr(function, "nin", len(nodes)):  # NumPy would write into one more
            raise self._refusal()
        return lambda table, states: function(*(operand(table, states) for operand in operands))

    def _categories(self, node: ast.expr) -> Evaluator:
        numbers, name = self._compile(node), self._column_name(node)
        if name is not None:
            return lambda table, _: table.categories(name)
        return lambda table, states: Categories.of_numbers(numbers(table, states))

    def _is_level(self, categories: Evaluator, level: str, wanted: bool) -> Evaluator:
        def indicate(table: Table, states: dict[str, Any]) -> Floats:
            codes, levels = categories(table, states)
            return np.array([*((name == level) == wanted for name in levels), np.nan])[codes]

        return indicate

    def _call(
        self, function: str, arguments: list[ast.expr], keywords: list[ast.keyword]
    ) -> Evaluator:
        if function in ("I", "C", "factor"):
            if len(arguments) != 1 or keywords:
                raise InputError(
                    f"{function}() takes one argument in {self.text}; the first level is the base"
                )
            return (
                self._compile(arguments[0]) if function == "I" else self._categories(arguments[0])
            )
        if function in FUNCTIONS and not keywords:
            return self._apply(FUNCTIONS[function], *arguments)
        if function not in LEARNED:
            raise unknown_name("transform", function, ["I", "C", "log", *LEARNED, *FUNCTIONS])
        if not arguments or any(not keyword.arg or keyword.arg[0] == "_" for keyword in keywords):
            raise self._refusal()
        self.learns = True
        operand = self._compile(arguments[0])
        key = f"{function}:{arguments[0].col_offset}"
        settings = [ast.literal_eval(argument) for argument in arguments[1:]]
        named = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}
        if function == "bs":
            named.setdefault("extrapolation", "extend")  # new rows may lie outside the old range

        def transform(table: Table, states: dict[str, Any]) -> Floats:
            values = operand(table, states)
            known = np.isfinite(values)
            safe = np.where(known, values, values[known][0] if known.any() else 0.0)
            state = _with_integer_keys(states.get(key, {}))
            result = TRANSFORMS[function](safe, *settings, _state=state, **named)
            states.setdefault(key, state)
            columns = (
                np.array(list(result.values()))
                if isinstance(result, dict)
                else np.asarray(result).T
            )
            return np.where(known, columns, np.nan)

        return transform


def _with_integer_keys(state: dict[str, Any]) -> dict[Any, Any]:
    """A copy of a transform's state, with the keys that JSON turned into text turned back."""
    return {
        int(key) if str(key).isdigit() else key: _with_integer_keys(value)
        if isinstance(value, dict)
        else value
        for key, value in state.items()
    }
