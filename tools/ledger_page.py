"""The ledger as a page of the manual."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from ledger_entries import COMPILERS, FIXED, WRONG_RESULT, Compiler, Entry

OPENING = """\
# The ledger of outside bugs

`tools/ledger page` writes this page from the headers of the tests in `corpus/outside/`, so edit those.
[Bugs in outside compilers](outside-bugs.md) says how to replay them, and what the evidence is worth. The causes are
model-labelled, and nothing has been reported upstream.
"""


def as_text(text: str) -> str:
    """Markdown that shows `text` as it is, also in a table. What stands between two backticks becomes code."""
    parts = re.split(r"((?<!`)`[^`]+`(?!`))", text)
    special = [r"[\\`*_\[\]<>&~$|]|(?<=:)/|(?<=www)\.|@", r"\|"]  # Outside code, and inside.
    return "".join(re.sub(special[i % 2], r"\\\g<0>", part) for i, part in enumerate(parts))


def _row(cells: Iterable[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def _link(entry: Entry) -> str:
    return f"[{as_text(entry.name)}](../../corpus/outside/{quote(entry.path.name)})"


def is_counted(entry: Entry) -> bool:
    return entry.is_a_bug_of_its_own and entry.newest == WRONG_RESULT


def _counts(entries: list[Entry]) -> list[int]:
    bugs = [entry for entry in entries if entry.is_a_bug_of_its_own]
    wrong, fixed = sum(map(is_counted, bugs)), sum(entry.newest == FIXED for entry in bugs)
    return [wrong, len(bugs) - wrong - fixed, fixed, len(entries)]


def _summary(by_compiler: dict[Compiler, list[Entry]]) -> list[str]:
    total = _counts([entry for entries in by_compiler.values() for entry in entries])
    compilers = sum(any(map(is_counted, entries)) for entries in by_compiler.values())
    return [
        f"**The newest releases have {total[0]} distinct wrong-result bugs, in {compilers} compilers.** A bug that",
        "several compilers share counts for one of them.",
        "",
        "| Compiler | Newest | Wrong results in it | Crashes, hangs, invalid or undefined code in it | Fixed | Tests |",
        "|---|---|--:|--:|--:|--:|",
        *(_row([compiler.title, compiler.newest, *_counts(entries)]) for compiler, entries in by_compiler.items()),
        _row(["All", "", *total]),
    ]


def _in_full(entry: Entry) -> list[str]:
    details = [f"  - {key.title()}: {as_text(entry.fields[key])}" for key in ("rule", "evidence", "upstream")]
    return [f"- {_link(entry)}: {as_text(entry.fields['cause'])}", *details]


def _in_brief(entry: Entry) -> str:
    cause = entry.fields["cause"]
    if first := entry.fields.get("same cause as"):
        cause += f" Same cause as `{first}`."
    if reason := entry.fields.get("not counted"):
        cause += f" Not counted: {reason}"
    seen = f"{entry.kind} in {', '.join(entry.versions)}"
    return _row([_link(entry), entry.newest, as_text(seen), as_text(cause)])


def _section(compiler: Compiler, entries: list[Entry]) -> list[str]:
    lines = ["", f"## {compiler.title}"]
    if counted := [line for entry in entries if is_counted(entry) for line in _in_full(entry)]:
        lines += ["", f"Wrong results in {compiler.newest}:", "", *counted]
    others = sorted((entry for entry in entries if not is_counted(entry)), key=lambda entry: entry.newest == FIXED)
    if others:
        lines += ["", "| Other tests | Newest | Seen as | Cause |", "|---|---|---|---|", *map(_in_brief, others)]
    return lines


def page_of(entries: list[Entry]) -> str:
    by_compiler = {one: own for one in COMPILERS if (own := [entry for entry in entries if entry.compiler == one])}
    sections = [line for compiler, own in by_compiler.items() for line in _section(compiler, own)]
    return "\n".join([OPENING, *_summary(by_compiler), *sections, ""])
