"""The CEL expressions on a tissue's edges."""

import math
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from pydantic_core import to_json

STRINGS = re.compile(r"""(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
# CEL bounds an expression's steps, but not its memory, and these can multiply a value's size again and again.
GROWERS = re.compile(r"\.\s*(map|replace|join|format)\s*\(")
LOOPS = re.compile(r"\.\s*(all|exists|exists_one|filter)\s*\(")
ASKS_FOR_ERROR = re.compile(r"""has\s*\(\s*hop\s*\.\s*error_code|error_code['"]\s+in\b""")
VARIABLES = re.compile(r"\b(?:text|hop|context|params)\b")
MAX_CHEAP_COST = 1_000_000


class ExpressionError(ValueError):
    pass


@cache
def _environment() -> Any:
    from cel_expr_python import cel  # slow to import
    from cel_expr_python.ext import ext_strings

    mapping = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
    variables = {"text": cel.Type.STRING, "ttl": cel.Type.INT, "hop": mapping, "context": mapping, "params": mapping}
    return cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings()])


class Expression:
    def __init__(self, source: str) -> None:
        try:
            self.program = _environment().compile(source)
        except RuntimeError as error:
            raise ExpressionError(_explain(str(error), source)) from None
        code = STRINGS.sub("''", source)
        if grower := GROWERS.search(code):
            raise ExpressionError(f"An edge cannot use {grower[1]}(). Do that in a script.")
        if "+" in code and (loop := LOOPS.search(code)):
            raise ExpressionError(f"An edge cannot use + together with {loop[1]}(). Do that in a script.")
        self.presumes_error_code = "error_code" in source and not ASKS_FOR_ERROR.search(source)
        self.variables = set(VARIABLES.findall(code))
        self.cost_per_byte = (
            math.inf if LOOPS.search(code) or "matches" in code else len(source) * (1 + code.count("+"))
        )

    def is_cheap(self, names: Mapping[str, Any]) -> bool:
        """Whether evaluating it on `names` is certain to take no more than a few milliseconds."""
        sizes = (len(names[name] if name == "text" else to_json(names[name])) for name in self.variables)
        return self.cost_per_byte * (1 + sum(sizes)) <= MAX_CHEAP_COST

    def value(self, names: Mapping[str, Any]) -> Any:
        if self.presumes_error_code and "error_code" not in names["hop"]:
            names = {**names, "hop": names["hop"] | {"error_code": ""}}
        try:
            result = self.program.eval(data=names)
            failed, value = result.type().name() == "ERROR", result.plain_value()
        except (RuntimeError, TypeError, ValueError) as error:
            failed, value = True, error
        if failed:
            raise ExpressionError(_plain(str(value)))
        return value

    def holds(self, names: Mapping[str, Any]) -> bool:
        if not isinstance(value := self.value(names), bool):
            raise ExpressionError(f"It gave {str(value)[:60]!r}, which is neither true nor false.")
        return value


compiled = lru_cache(maxsize=50_000)(Expression)


def check_condition(source: str) -> None:
    if (type := compiled(source).program.return_type().name()) not in ("BOOL", "DYN"):
        raise ExpressionError(f"Must be true or false, such as hop.route == 'urgent'. This gives a {type.lower()}.")


def _plain(message: str) -> str:
    first = message.partition("\n")[0]
    return re.sub(r"^[A-Z_]+: (ERROR: )?| \[[A-Z_]+\]$| \(in container ''\)", "", first)[:300].rstrip(".") + "."


def _explain(message: str, source: str) -> str:
    fault = re.sub(r"<input>:(\d+):(\d+): ", r"At line \1, column \2: ", _plain(message)).replace("line 1, ", "", 1)
    if re.search("[\u2018\u2019\u201c\u201d\xa0]", STRINGS.sub("", source)):
        return f"{fault} Type straight quotes and plain spaces."
    if re.search(r"\b(and|or|not|True|False|None)\b", STRINGS.sub("", source)):
        return f"{fault} CEL writes &&, ||, !, true, false and null."
    if "undeclared reference" in fault:
        return f"{fault} The names are text, hop, context, params and ttl; a literal text needs quotes of its own."
    return fault
