"""Decides which mutant a seed and a number stand for."""

import hashlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from mutation_sites import KINDS, Mutant, mutants_of
from running import ToolError

# The files and folders of each part of the compiler. Mutants come from the areas in turn.
AREAS = {
    "front-end": ("compiler/spirv/read", "compiler/spirv/reader.cpp"),
    "opcode-table": ("compiler/ir/opcodes.h", "compiler/ir/semantics.h"),
    "passes": ("compiler/passes", "compiler/analysis"),
    "back-end": ("compiler/eu",),
}
# These print, decode or check the back end's code, and make none of it.
_BACK_END_CHECKS = ("listing.cpp", "validate.cpp", "rules.cpp", "checker.cpp", "decoder.cpp")


def area_of(number: int) -> str:
    return list(AREAS)[(number - 1) % len(AREAS)]


def files_of(root: Path, area: str) -> list[str]:
    paths = []
    for name in AREAS[area]:
        path = root / name
        if not path.exists():
            raise ToolError(f"{name} is not there; if it has moved, change AREAS in tools/mutant_draw.py")
        paths += list(path.rglob("*.cpp")) if path.is_dir() else [path]
    return sorted(
        str(path.relative_to(root))
        for path in paths
        if not path.name.endswith(("_test.cpp", "_testing.cpp"))
        and "planted" not in path.name
        and not (area == "back-end" and path.name in _BACK_END_CHECKS)
    )


def _random_number(seed: int, number: int, draw: int) -> int:
    """A hash needs no state, so a mutant can be repeated alone."""
    return int(hashlib.sha256(f"{seed} {number} {draw}\n".encode()).hexdigest()[:8], 16)


def _kind_of(seed: int, number: int) -> str:
    return KINDS[_random_number(seed, number, 1) % len(KINDS)]


def candidates(root: Path, seed: int, number: int) -> Iterator[Mutant]:
    """Draws mutants of one kind without end. The first that compiles is the mutant of this number."""
    area, kind = area_of(number), _kind_of(seed, number)
    mutants = [
        mutant for file in files_of(root, area) for mutant in mutants_of(file, (root / file).read_text("utf-8"), kind)
    ]
    if not mutants:
        raise ToolError(f"the area {area} has no mutant of the kind {kind}")
    # Each lower number keeps its first choice to itself, while there are enough.
    for lower in range(1, number):
        if (area_of(lower), _kind_of(seed, lower)) == (area, kind) and len(mutants) > 1:
            del mutants[_random_number(seed, lower, 2) % len(mutants)]
    for draw in count(2):
        yield mutants[_random_number(seed, number, draw) % len(mutants)]
