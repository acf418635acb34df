"""A second model of Intel's software scoreboard, which says whether a wait matters.

It shares nothing with the simulator's check. The bytes that an instruction touches come from `iga64 -Xprint-deps`, and
the rules are the plain ones, without the allowances that the simulator makes for what one compiler relies on.
"""

import re
from dataclasses import dataclass, field, replace

# Where each starts, in a set of bytes that is held as an integer. The hardware keeps no order for the first two.
FILES = {"r": 2048, "s": 1024, "acc": 512, "f": 256, "a": 0}
FLOAT, INTEGER, LONG, MATH, SCALAR = "F", "I", "L", "M", "S"
# An instruction has finished once so many have followed it.
DEPTHS = {FLOAT: 10, INTEGER: 10, LONG: 14, MATH: 10, SCALAR: 2}
LIST_OF_REGISTERS = re.compile(r"mov \(1\|M0\) s0\.(\d+)<1>:u?([bwdq]) (0x\w+|\d+):")  # Sets bytes of s0.


@dataclass(frozen=True)
class Instruction:
    text: str
    read: int = 0
    written: int = 0
    pipe: str = ""  # Empty if it takes a token, and for `sync`.
    token: int | None = None
    distance: int = 0
    awaited_pipes: str = ""
    awaited_tokens: frozenset[int] = field(default_factory=frozenset)
    awaits_results: bool = False  # Or else only that the sources are read.

    def has_wait(self) -> bool:
        return self.distance != 0 or bool(re.search(r"\$\d+\.", self.text))

    def without_wait(self) -> "Instruction":
        kept = self.awaited_tokens if self.text.lstrip("(W) ").startswith("sync.all") else frozenset()
        return replace(self, distance=0, awaited_tokens=kept)


@dataclass(frozen=True)
class Hazard:
    earlier: int
    later: int
    kind: str  # Such as "read after write in r".


def bytes_of(operand: str, register_bytes: int) -> int:
    """Of one of iga64's sets, such as "r4:2" or "r6[0-3,8-11],r7[0]"."""
    result = 0
    for name, number, count, ranges in re.findall(r"\b(r|s|acc|f|a)(\d+)(?::(\d+))?(?:\[([-\d,]+)\])?", operand):
        size = 4 if name == "f" else register_bytes
        start = FILES[name] + int(number) * size
        for part in ranges.split(",") if ranges else [f"0-{size * int(count or 1) - 1}"]:
            first, _, last = part.partition("-")
            result |= (1 << int(last or first) - int(first) + 1) - 1 << start + int(first)
    return result


def pipe_of_type(name: str) -> str:
    return LONG if name == "df" else FLOAT if name in ("f", "hf", "vf") else INTEGER


def with_waits(instruction: Instruction, has_one_pipe: bool) -> Instruction:
    text = instruction.text
    types = re.findall(r":(u?[bwdqv]|[dhv]?f)\b", text)
    if taken := re.search(r"\{.*\$(\d+)[,}]", text):
        instruction = replace(instruction, token=int(taken[1]))
    elif "sync." not in text:
        pipe = MATH if "math." in text else pipe_of_type(types[0] if types else "d")
        pipe = SCALAR if LIST_OF_REGISTERS.search(text) else pipe
        instruction = replace(instruction, pipe=FLOAT if has_one_pipe else pipe)
    if distance := re.search(r"([AFILMS]?)@(\d)", text):
        pipes = distance[1] or "".join(map(pipe_of_type, types[1:]))
        is_all = has_one_pipe or pipes in ("", "A")
        awaited = "".join(DEPTHS) if is_all else pipes
        instruction = replace(instruction, distance=int(distance[2]), awaited_pipes=awaited)
    if several := re.search(r"sync\.all(rd|wr) +(null|\([^)]*\)|0x\w+)", text):
        tokens = frozenset(map(int, re.findall(r"\$(\d+)", several[2]))) or frozenset(range(32))
        return replace(instruction, awaited_tokens=tokens, awaits_results=several[1] == "wr")
    if one := re.search(r"\$(\d+)\.(src|dst)", text):
        return replace(instruction, awaited_tokens=frozenset({int(one[1])}), awaits_results=one[2] == "dst")
    return instruction


def with_gathered(instruction: Instruction, s0: bytearray, register_bytes: int) -> Instruction:
    """On Xe3 a send also reads the registers whose numbers are in s0, which iga64 does not know. Updates `s0`."""
    if listed := LIST_OF_REGISTERS.search(instruction.text):
        size = 1 << "bwdq".index(listed[2])
        start = int(listed[1]) * size
        s0[start:start + size] = int(listed[3], 0).to_bytes(size, "little")
    if "r[s0." not in instruction.text:
        return instruction
    numbers = " ".join(f"r{number}" for at, number in enumerate(s0) if instruction.read >> FILES["s"] + at & 1)
    return replace(instruction, read=instruction.read | bytes_of(numbers, register_bytes))


def read_listing(listing: str, register_bytes: int, has_one_pipe: bool) -> list[Instruction]:
    code = []
    read = written = 0
    s0 = bytearray(register_bytes)
    for line in map(str.strip, listing.splitlines()):
        if line.startswith("//"):
            for role, operand in re.findall(r"([ds])[-\w]*:\{([^}]*)\}", line):
                read |= bytes_of(operand, register_bytes) if role == "s" else 0
                written |= bytes_of(operand, register_bytes) if role == "d" else 0
        elif line and not line.endswith(":"):
            instruction = Instruction(" ".join(line.split("//")[0].split()), read, written)
            code.append(with_waits(with_gathered(instruction, s0, register_bytes), has_one_pipe))
            read = written = 0
    return code


def file_of(overlap: int) -> str:
    return next(name for name, start in FILES.items() if overlap >> start)


def conflict(earlier: Instruction, unread: int, later: Instruction) -> str | None:
    """`unread` is what the earlier instruction has yet to read."""
    general = -1 << FILES["s"]
    if earlier.pipe and earlier.pipe == later.pipe:
        return "read after write in r" if earlier.written & later.read & general else None
    # The hardware keeps the other files in order for an instruction that takes a token.
    files = -1 if earlier.pipe and later.pipe else general
    for kind, overlap in (
        ("read after write", earlier.written & later.read),
        ("write after write", earlier.written & later.written),
        ("write after read", unread & later.written),
    ):
        if overlap & files:
            return f"{kind} in {file_of(overlap & files)}"
    return None


def hazards_on(path: list[int], code: list[Instruction]) -> set[Hazard]:
    """`path` has the index of each instruction that a thread ran."""
    pipes: dict[str, list[int]] = {pipe: [] for pipe in DEPTHS}  # What is unfinished, the oldest first.
    tokens: dict[int, tuple[int, int]] = {}  # Each one's holder, and what that has yet to read.
    found = set()
    for site in path:
        now = code[site]
        for pipe in now.awaited_pipes if now.distance else "":
            del pipes[pipe][: max(0, len(pipes[pipe]) - now.distance + 1)]
        for token in now.awaited_tokens & tokens.keys():
            tokens[token] = (tokens[token][0], 0)
            if now.awaits_results:
                del tokens[token]
        if now.token is not None:
            tokens.pop(now.token, None)
        in_order = [(earlier, code[earlier].read) for unfinished in pipes.values() for earlier in unfinished]
        for earlier, unread in in_order + list(tokens.values()):
            if kind := conflict(code[earlier], unread, now):
                found.add(Hazard(earlier, site, kind))
        if now.token is not None:
            tokens[now.token] = (site, now.read)
        elif now.pipe:
            pipes[now.pipe] = (pipes[now.pipe] + [site])[-DEPTHS[now.pipe]:]
    return found
