"""Lists the mechanical one-line changes that can be made to C++ source.

It works on the text of a line, so some of the changes do not compile. The order of the list is part of what a seed
draws.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# Comments, directives, and lines that only plant a bug, report an error or reserve memory.
_LEFT_ALONE = re.compile(
    r"^ *(#|//|/\*)|planted\(|reject\(|unsupported\(|LOCKSTEP_(CHECK|UNREACHABLE)|fmt::|reserve\(|static_assert"
)
_OPCODE_ROW = re.compile(r'  X\([a-z0-9_]+, +"')
_COMMENT = re.compile(r" */[/*].*")

# These end in a lookahead, so that two sites can share the character between them.
_LOGICAL_OPERATOR = re.compile(r" (&&|\|\|)(?= )")
_COMPARISON = re.compile(r" ([<>]=?)(?= )")
_NUMBER = re.compile(r"[\[( ]([0-9]+)(?=[\]),; ])")
_NAME = r"[A-Za-z_][A-Za-z0-9_.]*(?:\[[a-z0-9]+\])?"
_OPERAND_PAIR = re.compile(rf"[( ](?=(({_NAME})(, | (?:-|/|<|>|<=|>=|<<|>>|:) )({_NAME}))[,;)])")


@dataclass(frozen=True)
class Mutant:
    kind: str
    file: str  # Relative to the root of the project.
    line: int  # Counted from 1.
    text: str  # The new line.

    def apply(self, source: str) -> str:
        lines = source.split("\n")
        lines[self.line - 1] = self.text
        return "\n".join(lines)


@dataclass(frozen=True)
class _Edit:
    start: int
    end: int
    text: str


def _expression_end(code: str, start: int, stops: tuple[str, ...] = ()) -> int | None:
    """Finds the first unmatched closing bracket, or stop outside brackets. Returns None if the line ends first."""
    depth = 0
    for at in range(start, len(code)):
        if code[at] in "([{":
            depth += 1
        elif code[at] in ")]}":
            if depth == 0:
                return at
            depth -= 1
        elif depth == 0 and code.startswith(stops, at):
            return at
    return None


def _dropped_conditions(code: str) -> Iterator[_Edit]:
    for operator in _LOGICAL_OPERATOR.finditer(code):
        end = _expression_end(code, operator.end() + 1, stops=(";", ",", " ? ", " &&", " ||"))
        if end is not None:
            yield _Edit(operator.start(), end, "")

    opening = re.search(r"(^| )if \(", code)
    if opening is None:
        return
    start = opening.end()
    end = _expression_end(code, start)
    if end is None:
        return
    declares_variable = ";" in code[start:end] or " = " in code[start:end]
    if not declares_variable:
        # Dropping a guard means that it never leaves; dropping any other test means that its body always runs.
        is_guard = code.startswith((") return", ") continue", ") break"), end)
        yield _Edit(start, end, "false" if is_guard else "true")


def _swapped_operands(code: str) -> Iterator[_Edit]:
    for pair in _OPERAND_PAIR.finditer(code):
        left, operator, right = pair.group(2, 3, 4)
        yield _Edit(pair.start(1), pair.end(1), right + operator + left)


def _off_by_one(code: str) -> Iterator[_Edit]:
    neighbour = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
    for comparison in _COMPARISON.finditer(code):
        yield _Edit(comparison.start(1), comparison.end(1), neighbour[comparison[1]])
    for number in _NUMBER.finditer(code):
        yield _Edit(number.start(1), number.end(1), str(int(number[1]) + 1))


_EDITS: dict[str, Callable[[str], Iterator[_Edit]]] = {
    "condition": _dropped_conditions,
    "operand": _swapped_operands,
    "off-by-one": _off_by_one,
}
KINDS = tuple(_EDITS)


def mutants_of(file: str, source: str, kind: str) -> Iterator[Mutant]:
    for number, line in enumerate(source.split("\n"), start=1):
        if _LEFT_ALONE.search(line) or (file.endswith("opcodes.h") and not _OPCODE_ROW.match(line)):
            continue
        for edit in _EDITS[kind](_COMMENT.sub("", line)):
            text = line[:edit.start] + edit.text + line[edit.end:]
            if text != line:
                yield Mutant(kind, file, number, text)
