"""BulletML's arithmetic, such as `180 - $rank * 20`, turned into postfix order."""

import re
from typing import NamedTuple

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.program import MAX_BRACKETS, MAX_PARAMETERS, MAX_VALUE, Op

_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|\$?\w+|\S")
_SUMS = {"+": Op.ADD, "-": Op.SUBTRACT}
_PRODUCTS = {"*": Op.MULTIPLY, "/": Op.DIVIDE, "%": Op.REMAINDER}
_VARIABLES = {"$rank": Op.RANK, "$rand": Op.RAND}
_END = ""


class Term(NamedTuple):
    op: Op
    value: float = 0.0  # a constant, or a parameter's number


Expression = tuple[Term, ...]


def parse_expression(text: str) -> Expression:
    """Raises an InputError with no file or place, which the caller knows."""
    reader = _Reader(text)
    reader.sum(0)
    reader.expect(_END, "an operator")
    return tuple(reader.terms)


def excerpt(text: str) -> str:
    """Part of a file, quoted and short enough for a message."""
    words = " ".join(text.split())
    return f"'{words}'" if len(words) <= 60 else f"'{words[:57]}...'"


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = (match.group() for match in _TOKEN.finditer(text))
        self.token = next(self.tokens, _END)
        self.terms: list[Term] = []

    def take(self) -> str:
        taken, self.token = self.token, next(self.tokens, _END)
        return taken

    def expect(self, token: str, noun: str) -> None:
        if self.token != token:
            raise self.unexpected(self.token, noun)
        self.take()

    def sum(self, depth: int) -> None:
        self.product(depth)
        while self.token in _SUMS:
            op = _SUMS[self.take()]
            self.product(depth)
            self.terms.append(Term(op))

    def product(self, depth: int) -> None:
        self.factor(depth)
        while self.token in _PRODUCTS:
            op = _PRODUCTS[self.take()]
            self.factor(depth)
            self.terms.append(Term(op))

    def factor(self, depth: int) -> None:
        negative = False
        while self.token in _SUMS:
            negative ^= self.take() == "-"
        if (token := self.take()) != "(":
            self.terms.append(self.operand(token))
        elif depth == MAX_BRACKETS:
            raise self.error(f"brackets nest deeper than the limit of {MAX_BRACKETS}")
        else:
            self.sum(depth + 1)
            self.expect(")", "an operator or ')'")
        if negative:
            self.terms.append(Term(Op.NEGATE))

    def operand(self, token: str) -> Term:
        if _NUMBER.fullmatch(token):
            if float(token) > MAX_VALUE:
                raise self.error(f"a number is beyond the limit of {MAX_VALUE:g}")
            return Term(Op.CONSTANT, float(token))
        if token.lower() in _VARIABLES:
            return Term(_VARIABLES[token.lower()])
        if re.fullmatch(r"\$[0-9]+", token):
            if not 1 <= float(token[1:]) <= MAX_PARAMETERS:
                raise self.error(f"parameters go from $1 to ${MAX_PARAMETERS}")
            return Term(Op.PARAMETER, float(token[1:]))
        if re.match(r"[$\w]", token):
            noun = "function" if self.token == "(" else "variable"
            raise self.error(
                f"unknown {noun} {excerpt(token)}",
                "; BulletML 0.21 has only numbers, + - * / %, $rank, $rand and $1, $2, ...",
            )
        raise self.unexpected(token, "a number")

    def unexpected(self, token: str, noun: str) -> InputError:
        return self.error(f"expected {noun} but found {excerpt(token) if token else 'the end'}")

    def error(self, cause: str, advice: str = "") -> InputError:
        return InputError(f"{cause} in {excerpt(self.text)}{advice}")
