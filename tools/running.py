"""Runs lockstep, times it, and reads what a campaign prints."""

import json
import os
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PASSED, FOUND, COULD_NOT_JUDGE = 0, 1, 3  # lockstep's exit statuses.


class ToolError(Exception):
    """The measurement cannot go on. The message is for the user."""


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    log: str
    cpu_ms: int  # Of the program and all its workers.

    def result(self) -> dict[str, Any] | None:
        """The object that --json printed, or None if the program did not get that far."""
        try:
            result = json.loads(self.output)
        except json.JSONDecodeError:
            return None
        return result if isinstance(result, dict) else None

    def last_words(self) -> str:
        return self.log.strip().rpartition("\n")[2].removeprefix("lockstep: ")


def newest_folder() -> Path:
    """What ci/newest has unpacked."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    return Path(os.environ.get("LOCKSTEP_NEWEST", cache / "lockstep/newest")) / "current"


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: str | Path, folder: Path | None = None) -> Run:
    before = _cpu_seconds_of_children()
    process = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    cpu_ms = round(1000 * (_cpu_seconds_of_children() - before))
    return Run(process.returncode, process.stdout, process.stderr, cpu_ms)


@dataclass(frozen=True)
class Finding:
    kind: str
    blame: str
    reproducer: str | None
    hit_tests: tuple[int, ...] = ()


@dataclass(frozen=True)
class Campaign:
    tests: int
    not_judged: int
    findings: tuple[Finding, ...]  # Those that are new and that recur, so that they count as a catch. Best first.
    doubts: tuple[str, ...]  # What does not count as a catch, but must be told to the user.


def read_campaign(fuzz: Run) -> Campaign | None:
    """Reads a run of `lockstep fuzz --json`. Returns None if it printed no result."""
    result = fuzz.result()
    if result is None:
        return None
    new = [finding for finding in result["findings"] if not finding.get("known")]
    recurring = tuple(
        Finding(finding["kind"], finding["blame"], finding["reproducer"], tuple(finding["hit_tests"]))
        for finding in new
        if not finding.get("one_off")
    )
    doubts = []
    if len(new) > len(recurring):
        doubts.append(f"one-off findings, not counted: {len(new) - len(recurring)}")
    # A finding gives status 1 even after an internal error, so the status alone does not show these.
    if result.get("internal_errors"):
        doubts.append(f"internal errors: {result['internal_errors']}")
    elif fuzz.status == COULD_NOT_JUDGE:
        doubts.append(fuzz.last_words())
    return Campaign(result["tests"], result["inconclusive"] + result["unsupported"], recurring, tuple(doubts))
