"""Runs the campaigns that look for planted bugs."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from running import COULD_NOT_JUDGE, FOUND, PASSED, Campaign, Finding, Run, ToolError, read_campaign, run
from trials import Reduction, Trial


def planted_bugs(lockstep: Path, held_out: bool | None = None) -> dict[str, str]:
    """Maps each bug that can be planted to the pass that holds it. `held_out` keeps only those that are, or are not."""
    listing = run(lockstep, "bugs", "--json")
    if listing.status != PASSED or not listing.output:
        raise ToolError(f"{lockstep} does not list its bugs: {listing.last_words()}")
    bugs = map(json.loads, listing.output.splitlines())
    return {bug["id"]: bug["pass"] for bug in bugs if held_out in (None, bug.get("held_out", False))}


@dataclass(frozen=True)
class Detector:
    lockstep: Path
    pass_of: dict[str, str]
    out: Path
    limit: int  # CPU-seconds after which a campaign has missed its bug.
    alone: int  # CPU-seconds that each bug gets before it joins the shared campaign.
    reduce: bool

    def trials(self, bugs: Sequence[str], seed: int) -> Iterator[Trial]:
        slow = []
        for bug in bugs:
            campaign, cpu = self._campaign([bug], seed, self.alone, self.out / f"{bug}-{seed}", stop_at_finding=True)
            if campaign.findings or self.alone == self.limit:
                finding = campaign.findings[0] if campaign.findings else None
                yield self._trial(bug, seed, campaign.tests, cpu, finding, campaign.doubts)
            else:
                slow.append((bug, campaign.doubts))
        if slow:
            yield from self._shared_trials(dict(slow), seed)

    def _shared_trials(self, doubts_of: dict[str, tuple[str, ...]], seed: int) -> Iterator[Trial]:
        """Runs one campaign with all the given bugs, each of which comes with the doubts of its own campaign.

        The tests of a seed do not depend on the plants, so a bug is found at the first test that fails with all these
        bugs and also with it alone. Its time is the campaign's, in proportion to the tests up to that one.
        """
        pending = list(doubts_of)
        folder = self.out / f"shared-{seed}"
        campaign, cpu = self._campaign(pending, seed, self.limit, folder, stop_at_finding=False)

        def trial(bug: str, tests: int, seconds: float, finding: Finding | None) -> Trial:
            shared_doubts = tuple(f"in the shared campaign, {doubt}" for doubt in campaign.doubts)
            return self._trial(bug, seed, tests, seconds, finding, doubts_of[bug] + shared_doubts)

        for index in sorted({index for finding in campaign.findings for index in finding.hit_tests}):
            test = self._write_test(seed, index, folder)
            # A test that fails with nothing planted shows a real bug, which is no plant's.
            if self._run("check", test, "--jobs", "1").status != PASSED or not self._check(test, pending):
                continue
            for bug in list(pending):
                if finding := self._check(test, [bug]):
                    pending.remove(bug)
                    yield trial(bug, index + 1, cpu * (index + 1) / campaign.tests, finding)
            if not pending:
                return
        for bug in pending:
            yield trial(bug, campaign.tests, cpu, None)

    def _campaign(
        self, bugs: Sequence[str], seed: int, seconds: int, folder: Path, stop_at_finding: bool
    ) -> tuple[Campaign, float]:
        """Returns the campaign and its CPU-seconds.

        lockstep's own limit is on the clock, so on a busy machine the campaign is resumed until it has had its time.
        """
        options = ["--plant", ",".join(bugs), "--seed", str(seed), "--out", str(folder), "--no-reduce", "--jobs", "1"]
        if stop_at_finding:
            options += ["--max-findings", "1"]
        allowed_ms, spent_ms = 1000 * seconds, 0
        while True:
            fuzz = self._run("fuzz", *options, "--time", f"{allowed_ms - spent_ms}ms", "--json")
            spent_ms += fuzz.cpu_ms
            campaign = read_campaign(fuzz)
            if campaign is None:
                raise ToolError(f"lockstep fuzz {' '.join(options)} gave no result: {fuzz.last_words()}")
            if spent_ms >= 0.98 * allowed_ms or (stop_at_finding and campaign.findings):
                return campaign, spent_ms / 1000

    def _trial(
        self, bug: str, seed: int, tests: int, cpu: float, finding: Finding | None, doubts: tuple[str, ...]
    ) -> Trial:
        reduction = None
        if self.reduce and finding and finding.reproducer:
            reduction = self._reduce(Path(finding.reproducer), bug)
        return Trial(bug, self.pass_of[bug], seed, self.limit, tests, cpu, finding, reduction, doubts)

    def _reduce(self, test: Path, bug: str) -> Reduction:
        reduction = self._run("reduce", test, "--plant", bug, "-o", test.with_suffix(f".{bug}{test.suffix}"))
        size = re.search(r"reduced from \d+ to (\d+)", reduction.log)
        if size is None:
            raise ToolError(f"{test} was not reduced: {reduction.last_words()}")
        return Reduction(int(size[1]), reduction.cpu_ms / 1000)

    def _check(self, test: Path, bugs: Sequence[str]) -> Finding | None:
        check = self._run("check", test, "--plant", ",".join(bugs), "--jobs", "1", "--json")
        result = check.result()
        if check.status != FOUND or result is None or not result.get("blame"):
            return None
        return Finding(result["kind"], result["blame"], str(test))

    def _write_test(self, seed: int, index: int, folder: Path) -> Path:
        generated = self._run("gen", "--seed", str(seed), "--index", str(index))
        if generated.status != PASSED:
            raise ToolError(f"test {index} of seed {seed} cannot be written: {generated.last_words()}")
        extension = "amber" if generated.output.startswith("#!amber\n") else "ir"
        test = folder / f"test-{index}.{extension}"
        test.write_text(generated.output, "utf-8")
        return test

    def _run(self, *arguments: str | Path) -> Run:
        ended = run(self.lockstep, *arguments)
        if ended.status not in (PASSED, FOUND, COULD_NOT_JUDGE):
            command = " ".join(map(str, arguments))
            raise ToolError(f"lockstep {command} ended with status {ended.status}: {ended.last_words()}")
        return ended
