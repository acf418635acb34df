"""Runs the ledger's tests on the builds that a machine has, and judges what their headers say."""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from ledger_entries import FIXED, Compiler, Entry
from running import newest_folder, run

Verdict = dict[str, Any]  # A line of `lockstep check --json`.
MOST_RUNS = 8


class Status(Enum):
    HOLDS = "holds"
    FALSE = "DOES NOT HOLD"
    UNJUDGED = "NOT JUDGED"  # The build is there, and gave neither a pass nor a finding.
    ABSENT = "not run"


@dataclass(frozen=True)
class Claim:
    """What came of one line of one header."""

    entry: Entry
    field: str
    status: Status
    detail: str

    def __str__(self) -> str:
        return f"{self.entry.name}: {self.field} {self.status.value}: {self.detail}"


@dataclass(frozen=True)
class Build:
    tool: str  # For --tool. Empty: the one that lockstep takes by default.
    description: str
    is_newest: bool

    def expects(self, entry: Entry) -> str:
        return entry.newest if self.is_newest else entry.kind

    def versions_among(self, *versions: str) -> list[str]:
        return [one for one in versions if re.search(rf"(?<![\d.]){re.escape(one)}(?!\d)", self.description)]


class Unavailable(Exception):
    """lockstep cannot start a build. The message is its own."""


def _outcome(verdict: Verdict) -> str | None:
    return {"pass": FIXED, "finding": verdict.get("kind")}.get(verdict["verdict"])


def _claim(entry: Entry, field: str, verdict: Verdict, where: str) -> Claim:
    expected = entry.newest if field == "newest" else entry.kind
    outcome = _outcome(verdict)
    if outcome is None:
        return Claim(entry, field, Status.UNJUDGED, f"{verdict['verdict']} in {where}: {verdict.get('message', '')}")
    # The header names a blame only for the kind of its finding.
    if outcome == expected and (outcome != entry.kind or verdict["blame"] == entry.blame):
        return Claim(entry, field, Status.HOLDS, f"{outcome} in {where}")
    seen = "it passes" if outcome == FIXED else f"{outcome} in {verdict['blame']} ({verdict['message']})"
    return Claim(entry, field, Status.FALSE, f"in {where}, {seen}")


@dataclass(frozen=True)
class Replayer:
    lockstep: str
    named_newest: dict[str, str]  # The user's builds, by the compiler's key.
    options: tuple[str, ...] = ()  # More for `lockstep check`.
    cpu_features: tuple[str, ...] = ()

    def _check(self, entries: list[Entry], tool: str, is_hang: bool, device: str = "") -> dict[str, Verdict]:
        """By the entry's name. All have one target."""
        target = entries[0].fields["target"]
        command = [self.lockstep, "check", "--json", "--target", "vulkan:lavapipe" if target == "vulkan" else target]
        if tool and target.startswith("cmd:"):  # The program need not be the command's first word.
            command = ["sh", "-c", 'PATH="$0:$PATH" exec "$@"', str(Path(tool).resolve().parent), *command]
        elif tool:
            command += ["--tool", tool]
        if device:
            command += ["--device", device]
        command += ["--timeout", "2s" if is_hang else "10s", *self.options, "--"]
        ran = run(*command, *(entry.path for entry in entries))
        verdicts = {Path(one["file"]).stem: one for one in map(json.loads, ran.output.splitlines())}
        if not verdicts and ran.status in (2, 3):
            raise Unavailable(ran.last_words())
        lost = {"verdict": "error", "message": f"lockstep ended with status {ran.status}: {ran.last_words()}"}
        return {entry.name: verdicts.get(entry.name, lost) for entry in entries}

    def _build(self, sample: Entry, tool: str, is_newest: bool) -> Build:
        compiler = sample.compiler
        verdict = self._check([sample], tool, is_hang=True)[sample.name]
        description = verdict.get("target", "")
        if tool == "@newest":  # Not every program tells its version.
            packages = (newest_folder() / "versions").read_text().splitlines()
            description += "".join(f" ({line.split()[-1]})" for line in packages if line.startswith(compiler.key + " "))
        elif sample.fields["target"].startswith("cmd:"):
            assumed = f"taken for {compiler.newest}" if is_newest else "it tells no version"
            description += f" ({run(tool or compiler.key, '--version').output.strip() or assumed})"
        says_so = Build(tool, description, False).versions_among(compiler.mark or compiler.newest)
        return Build(tool, description, is_newest or bool(says_so))

    def builds(self, compiler: Compiler, samples: list[Entry]) -> tuple[list[Build], list[str]]:
        """Those that work, and why the others do not. An old one may lack the pass that a sample needs."""
        tools = {"": False}
        if compiler.program and shutil.which(compiler.program):
            tools[compiler.program] = False
        if compiler.key in self.named_newest or compiler.is_unpacked:
            tools[self.named_newest.get(compiler.key, "@newest")] = True
        builds, lacks = [], []
        for tool, is_newest in tools.items():
            errors = []
            for sample in samples:
                try:
                    builds.append(self._build(sample, tool, is_newest))
                    break
                except (Unavailable, OSError) as error:
                    errors.append(error)
            else:
                lacks.append(f"{tool or 'the installed one'}: {errors[0]}")
        return builds, lacks

    def _persist(self, entries: list[Entry], build: Build, is_hang: bool, device: str) -> dict[str, Verdict]:
        """A compiler may depend on the addresses in its process, so a test that should fail and passes runs again."""
        verdicts: dict[str, Verdict] = {}
        for _ in range(MOST_RUNS):
            verdicts |= self._check(entries, build.tool, is_hang, device)
            entries = [one for one in entries if _outcome(verdicts[one.name]) == FIXED != build.expects(one)]
            if not entries:
                break
        return verdicts

    def _claims_on(self, build: Build, entries: list[Entry]) -> Iterator[Claim]:
        batches = defaultdict(list)
        for entry in entries:
            if build.is_newest or build.versions_among(*entry.versions):
                is_hang = build.expects(entry) == "hang"
                device = entry.compiler.device if build.is_newest and not entry.records_a_device else ""
                batches[entry.fields["target"], is_hang, device].append(entry)
        for (_, is_hang, device), batch in batches.items():
            try:
                verdicts = self._persist(batch, build, is_hang, device)
            except Unavailable as error:
                verdicts = {entry.name: {"verdict": "unsupported", "message": str(error)} for entry in batch}
            for entry in batch:
                if build.is_newest:
                    yield _claim(entry, "newest", verdicts[entry.name], build.tool or "the installed one")
                if versions := build.versions_among(*entry.versions):
                    yield _claim(entry, "finding", verdicts[entry.name], versions[0])

    def claims(self, entries: list[Entry], builds: list[Build]) -> list[Claim]:
        """At least one for the `newest` line and one for the `finding` line of each entry, in their order."""
        cured = {entry.name for entry in entries if entry.fields.get("unless the CPU has") in self.cpu_features}
        open_entries = [entry for entry in entries if entry.name not in cured]
        made = [claim for build in builds for claim in self._claims_on(build, open_entries)]
        claims = []
        for entry in entries:
            for field, wanted in ("newest", entry.compiler.newest), ("finding", " or ".join(entry.versions)):
                why = "this CPU does not show it" if entry.name in cured else f"there is no {wanted} here"
                own = [claim for claim in made if claim.entry is entry and claim.field == field]
                claims += own or [Claim(entry, field, Status.ABSENT, why)]
        return claims


def exit_status(claims: list[Claim], allow_absent: bool) -> int:
    statuses = {claim.status for claim in claims}
    if Status.FALSE in statuses:
        return 1
    is_lacking = Status.UNJUDGED in statuses or (Status.ABSENT in statuses and not allow_absent)
    return 3 if is_lacking or Status.HOLDS not in statuses else 0
