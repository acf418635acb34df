"""The ledger as a page of the manual."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from ledger_entries import COMPILERS, FIXED, WRONG_RESULT, Compiler, Entry, distinct_bugs, newest_wrong_results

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


def _counts(entries: list[Entry], bugs: list[Entry]) -> list[int]:
    states = [bug.newest for bug in bugs if bug in entries]
    wrong, fixed = states.count(WRONG_RESULT), states.count(FIXED)
    return [wrong, len(states) - wrong - fixed, fixed, len(entries)]


def _summary(by_compiler: dict[Compiler, list[Entry]], entries: list[Entry]) -> list[str]:
    bugs = distinct_bugs(entries)
    total = _counts(entries, bugs)
    compilers = len({bug.compiler for bug in bugs if bug.newest == WRONG_RESULT})
    written = sum(bug.newest == WRONG_RESULT and bug.fields["found"] == "written" for bug in bugs)
    return [
        f"**The newest releases have {total[0]} distinct wrong-result bugs, in {compilers} compilers.** A bug that",
        f"several compilers share counts for one of them. Campaigns found {total[0] - written}. The tests of the other",
        f"{written} were written for a bug that was known, or suspected from the compiler's source.",
        "",
        "| Compiler | Newest | Wrong results in it | Crashes, hangs, invalid or undefined code in it | Fixed | Tests |",
        "|---|---|--:|--:|--:|--:|",
        *(_row([compiler.title, compiler.newest, *_counts(own, bugs)]) for compiler, own in by_compiler.items()),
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


def _section(compiler: Compiler, entries: list[Entry], counted: set[str]) -> list[str]:
    lines = ["", f"## {compiler.title}"]
    if in_full := [line for entry in entries if entry.name in counted for line in _in_full(entry)]:
        lines += ["", f"Wrong results in {compiler.newest}:", "", *in_full]
    others = sorted((one for one in entries if one.name not in counted), key=lambda one: one.newest == FIXED)
    if others:
        lines += ["", "| Other tests | Newest | Seen as | Cause |", "|---|---|---|---|", *map(_in_brief, others)]
    return lines


def page_of(entries: list[Entry]) -> str:
    by_compiler = {one: own for one in COMPILERS if (own := [entry for entry in entries if entry.compiler == one])}
    counted = newest_wrong_results(entries)
    sections = [line for compiler, own in by_compiler.items() for line in _section(compiler, own, counted)]
    return "\n".join([OPENING, *_summary(by_compiler, entries), *sections, ""])
