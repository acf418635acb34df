"""The outcome of each campaign for a planted bug, and the table and summary of them all."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import median

from running import Finding


@dataclass(frozen=True)
class Reduction:
    instructions: int
    cpu: float


@dataclass(frozen=True)
class Trial:
    bug: str
    faulty_pass: str
    seed: int
    limit: int  # CPU-seconds, as is `cpu`.
    tests: int
    cpu: float
    finding: Finding | None
    reduction: Reduction | None = None
    doubts: tuple[str, ...] = ()

    @property
    def found(self) -> bool:
        return self.finding is not None and self.cpu <= self.limit

    @property
    def blame(self) -> str | None:
        """The stage that was blamed, or None after a miss."""
        return self.finding.blame if self.finding and self.found else None

    def or_miss(self, measure: float) -> float:
        """A miss is infinite, so that in a median it counts as slower than any hit."""
        return measure if self.found else math.inf

    def json_line(self) -> str:
        fields = {
            "bug": self.bug,
            "pass": self.faulty_pass,
            "seed": self.seed,
            "found": self.found,
            "reduction": asdict(self.reduction) if self.reduction else None,
            "tests": self.tests,
            "cpu": self.cpu,
            "kind": self.finding.kind if self.finding else None,
            "blame": self.finding.blame if self.finding else None,
            "reproducer": self.finding.reproducer if self.finding else None,
            "doubts": self.doubts,
        }
        return json.dumps(fields, separators=(",", ":"))

    def progress_line(self) -> str:
        line = f"{self.bug}, seed {self.seed}: tests:{self.tests},cpu:{round(self.cpu, 3)}"
        if self.finding:
            line += f",kind:{self.finding.kind},blame:{self.finding.blame}"
        return line + (f" ({'; '.join(self.doubts)})" if self.doubts else "")


def tenths(value: float) -> str:
    """Rounds to one decimal, with halves going up, and leaves out a decimal of 0."""
    if math.isinf(value):
        return "miss"
    return f"{math.floor(value * 10 + 0.5) / 10:.1f}".removesuffix(".0")


def share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f" ({tenths(100 * part / whole)}%)" if whole else "")


def _listed(values: Iterable[float]) -> str:
    return ", ".join(tenths(value) for value in values)


def _median_cpu(trials: Sequence[Trial]) -> float:
    return median(trial.or_miss(trial.cpu) for trial in trials)


def _count_found(trials: Sequence[Trial]) -> int:
    return sum(trial.found for trial in trials)


def _count_rightly_blamed(trials: Sequence[Trial]) -> int:
    return sum(trial.blame == trial.faulty_pass for trial in trials)


def _reductions(trials: Sequence[Trial]) -> list[Reduction]:
    return [trial.reduction for trial in trials if trial.reduction]


def _by_bug(trials: Sequence[Trial]) -> list[list[Trial]]:
    """The trials of each bug, with the bug that is found soonest first."""
    bugs = sorted({trial.bug for trial in trials})
    return sorted(([trial for trial in trials if trial.bug == bug] for bug in bugs), key=_median_cpu)


def _cells_of_bug(trials: Sequence[Trial], with_reductions: bool) -> list[str]:
    wrongly_blamed = sorted({trial.blame for trial in trials if trial.blame and trial.blame != trial.faulty_pass})
    cells = [
        f"`{trials[0].bug}`",
        _listed(trial.or_miss(trial.tests) for trial in trials),
        _listed(trial.or_miss(trial.cpu) for trial in trials),
        tenths(_median_cpu(trials)),
        f"{_count_rightly_blamed(trials)} of {_count_found(trials)}" + "".join(f"; `{b}`" for b in wrongly_blamed),
    ]
    if with_reductions:
        cells.append(_listed(reduction.instructions for reduction in _reductions(trials)))
        cells.append(_listed(reduction.cpu for reduction in _reductions(trials)))
    return cells


def table(trials: Sequence[Trial], with_reductions: bool) -> list[str]:
    header = ["Bug", "Tests", "CPU-seconds", "Median", "Rightly blamed"]
    if with_reductions:
        header += ["Instructions", "CPU-seconds to reduce"]
    rows = [header, ["---"] * len(header)] + [_cells_of_bug(group, with_reductions) for group in _by_bug(trials)]
    return [f"| {' | '.join(cells)} |" for cells in rows]


def summary(trials: Sequence[Trial]) -> list[str]:
    bugs = _by_bug(trials)
    found = _count_found(trials)
    always = sum(_count_found(group) == len(group) for group in bugs)
    ever = sum(_count_found(group) > 0 for group in bugs)
    lines = [
        f"- Campaigns that found their bug within {trials[0].limit} CPU-seconds: {share(found, len(trials))}",
        f"- Bugs that every campaign found: {share(always, len(bugs))};"
        f" that at least one did: {share(ever, len(bugs))}",
        f"- Median CPU-seconds to detection: {tenths(_median_cpu(trials))}",
        f"- Findings that blame the right pass: {share(_count_rightly_blamed(trials), found)}",
    ]
    if reductions := _reductions(trials):
        sizes = [reduction.instructions for reduction in reductions]
        times = [reduction.cpu for reduction in reductions]
        lines.append(
            f"- Reduced: to a median of {tenths(median(sizes))} instructions (at most {max(sizes)}),"
            f" in a median of {tenths(median(times))} CPU-seconds (at most {tenths(max(times))})"
        )
    for trial in trials:
        if trial.doubts:
            outcome = "found" if trial.found else "counted as a miss"
            lines.append(f"- `{trial.bug}`, seed {trial.seed}, {outcome}: {'; '.join(trial.doubts)}")
    return lines
