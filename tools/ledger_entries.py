"""The ledger of outside bugs: the headers of the tests in corpus/outside/, whose README describes the fields."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from running import ToolError

WRONG_RESULT, FIXED = "wrong-result", "fixed"
KINDS = (WRONG_RESULT, "crash", "invalid", "undefined", "hang")
REQUIRED = ("target", "finding", "newest", "cause", "rule", "evidence", "upstream", "found")
OPTIONAL = ("same cause as", "not counted", "unless the CPU has")
CHOICES = {"newest": (*KINDS, FIXED), "found": ("fuzz", "mutation", "written")}


@dataclass(frozen=True)
class Compiler:
    key: str
    title: str
    targets: str  # A regular expression for the start of its tests' `target`.
    newest: str  # The version that the `newest` lines are about.
    is_unpacked: bool = True  # By ci/newest.
    program: str = ""  # The name that it has on the PATH, if lockstep does not find it there by default.
    mark: str = ""  # What tells the newest version from others, if lockstep does not print its number.
    device: str = ""  # On which the newest runs a test that records none, if it has dropped lockstep's default.


COMPILERS = (
    Compiler("spirv-opt", "spirv-opt", r"spirv-opt\b", "2026.4", program="spirv-opt"),
    Compiler("glslang", "glslang", r"glslang\b", "16.6.0", program="glslangValidator"),
    Compiler("spirv-cross", "SPIRV-Cross", r"spirv-cross\b", "1.4.357"),
    Compiler("naga", "naga", r"cmd:.*\bnaga ", "30.0.1", is_unpacked=False),
    Compiler("lavapipe", "lavapipe", r"vulkan(:lavapipe)?$", "26.2.6"),
    Compiler("swiftshader", "SwiftShader", r"vulkan:swiftshader$", "Chromium 156", False, mark="78542215a30cf283"),
    Compiler("anv", "Mesa's Intel driver", r"anv\b", "26.2.6"),
    Compiler("igc", "Intel's OpenCL compiler", r"igc\b", "2.40.14", device="bmg"),
    Compiler("pocl", "PoCL", r"opencl:pocl$", "7.1", is_unpacked=False),
    Compiler("rusticl", "rusticl", r"opencl:rusticl$", "26.2.6"),
)


@dataclass(frozen=True)
class Entry:
    path: Path
    fields: dict[str, str]
    compiler: Compiler
    kind: str  # These three are the parts of `finding`.
    blame: str
    versions: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def newest(self) -> str:
        return self.fields["newest"]

    @property
    def records_a_device(self) -> bool:
        return bool(re.search(r"^(\.|# lockstep: )device ", self.path.read_text(errors="replace"), re.MULTILINE))


def _fields_of(path: Path) -> dict[str, str]:
    fields: dict[str, str] = {}
    for number, line in enumerate(path.read_text(encoding="utf-8", errors="replace").splitlines(), 1):
        match = re.fullmatch(rf"[#;] ({'|'.join(REQUIRED + OPTIONAL)}):(.*)", line)
        if not match:
            continue
        key, value = match[1], match[2].strip()
        if key in fields:
            raise ToolError(f"{path}:{number}: a second '{key}'")
        if not value:
            raise ToolError(f"{path}:{number}: '{key}' is empty")
        if key in CHOICES and value not in CHOICES[key]:
            raise ToolError(f"{path}:{number}: '{key}' is one of {', '.join(CHOICES[key])}, not '{value}'")
        fields[key] = value
    return fields


def read_entry(path: Path) -> Entry:
    fields = _fields_of(path)
    if missing := [key for key in REQUIRED if key not in fields]:
        raise ToolError(f"{path}: the header lacks {', '.join(missing)}")
    finding = re.fullmatch(rf"({'|'.join(KINDS)}) (\S+) in (.+)", fields["finding"])
    if not finding:
        raise ToolError(f"{path}: 'finding' must read 'KIND BLAME in VERSION...', not '{fields['finding']}'")
    compiler = next((one for one in COMPILERS if re.match(one.targets, fields["target"])), None)
    if not compiler:
        raise ToolError(f"{path}: no compiler in {Path(__file__).name} has the target '{fields['target']}'")
    return Entry(path, fields, compiler, finding[1], finding[2], tuple(finding[3].split()))


def distinct_bugs(entries: list[Entry]) -> list[Entry]:
    """One test for each cause that is counted: the one that fails worst in the newest release, or else the first."""
    left_out = {entry.name for entry in entries if "not counted" in entry.fields}
    by_cause = defaultdict(list)
    for entry in entries:
        cause = entry.fields.get("same cause as", entry.name)
        if not left_out & {entry.name, cause}:
            by_cause[cause].append(entry)
    return [min(tests, key=lambda one: (one.newest != WRONG_RESULT, one.newest == FIXED, "same cause as" in one.fields))
            for tests in by_cause.values()]


def newest_wrong_results(entries: list[Entry]) -> set[str]:
    """The names of the tests that make up the ledger's main count."""
    return {entry.name for entry in distinct_bugs(entries) if entry.newest == WRONG_RESULT}


def read_ledger(folder: Path) -> list[Entry]:
    """The entries by name. The error has a line for each faulty header."""
    entries: dict[str, Entry] = {}
    faults = []
    for path in sorted(folder.glob("*.*"), key=lambda path: path.stem):
        if path.suffix == ".md":
            continue
        try:
            if path.stem in entries:
                raise ToolError(f"{path}: {entries[path.stem].path.name} has the same name")
            entries[path.stem] = read_entry(path)
        except ToolError as error:
            faults.append(str(error))
    for entry in entries.values():
        first = entry.fields.get("same cause as")
        if first and (first not in entries or "same cause as" in entries[first].fields):
            faults.append(f"{entry.path}: 'same cause as' must name a test that has no such line, not '{first}'")
    if faults or not entries:
        raise ToolError("\n".join(faults) or f"{folder}: it holds no tests")
    return list(entries.values())
