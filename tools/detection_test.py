import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from detector import Detector, planted_bugs
from running import Finding, Run, ToolError
from trials import Reduction, Trial, share, summary, table, tenths


def trial(bug, cpu, blame="right", **more):
    return Trial(bug, "right", 1, 60, 7, cpu, Finding("crash", blame, "a.ir") if blame else None, **more)


class Statistics(unittest.TestCase):
    def test_figures_are_rounded_to_tenths(self):
        self.assertEqual([tenths(x) for x in (0.25, 1.96, 1234567, float("inf"))], ["0.3", "2", "1234567", "miss"])
        self.assertEqual([share(2, 3), share(0, 0)], ["2 of 3 (66.7%)", "0 of 0"])

    def test_a_miss_or_a_late_finding_is_slower_than_any_hit(self):
        trials = [trial("a", 1), trial("a", 61), trial("b", 9), trial("b", 2, blame=None), trial("b", 4, blame="other")]
        self.assertEqual(table(trials, with_reductions=False), [
            "| Bug | Tests | CPU-seconds | Median | Rightly blamed |",
            "| --- | --- | --- | --- | --- |",
            "| `b` | 7, miss, 7 | 9, miss, 4 | 9 | 1 of 2; `other` |",
            "| `a` | 7, miss | 1, miss | miss | 1 of 1 |",
        ])
        self.assertEqual(summary(trials), [
            "- Campaigns that found their bug within 60 CPU-seconds: 3 of 5 (60%)",
            "- Bugs that every campaign found: 0 of 2 (0%); that at least one did: 2 of 2 (100%)",
            "- Median CPU-seconds to detection: 9",
            "- Findings that blame the right pass: 2 of 3 (66.7%)",
        ])

    def test_reductions_have_columns_and_a_line(self):
        trials = [trial("a", 1, reduction=Reduction(4, 1.0)), trial("a", 2, reduction=Reduction(7, 2.04))]
        self.assertEqual(table(trials, with_reductions=True)[2], "| `a` | 7, 7 | 1, 2 | 1.5 | 2 of 2 | 4, 7 | 1, 2 |")
        self.assertEqual(summary(trials)[-1], "- Reduced: to a median of 5.5 instructions (at most 7),"
                                              " in a median of 1.5 CPU-seconds (at most 2)")


def fuzzed(status, cpu_ms, hits=(), one_off=False, log=""):
    finding = {"kind": "crash", "blame": "p", "reproducer": "a.ir", "hit_tests": hits, "one_off": one_off}
    result = {"tests": 100, "inconclusive": 0, "unsupported": 0, "findings": [finding] if hits else []}
    return Run(status, json.dumps(result), log, cpu_ms)


class Campaigns(unittest.TestCase):
    """In place of lockstep, `fuzz` gives the listed results in turn, and `check` looks its test up in `failing`."""

    def detect(self, bugs, results, alone=10, failing=None):
        out = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (out / "shared-1").mkdir()
        self.times: list[str] = []

        def run(lockstep, command, *arguments):
            def option(name):
                return arguments[arguments.index(name) + 1] if name in arguments else ""

            if command == "fuzz":
                self.times.append(option("--time"))
                return results.pop(0)
            if command == "gen":
                return Run(0, option("--index"), "", 0)
            culprit = failing[int(arguments[0].read_text())]
            fails = culprit == "a real bug" or culprit in option("--plant").split(",")
            return Run(1, '{"kind": "crash", "blame": "p"}', "", 0) if fails else Run(0, "{}", "", 0)

        detector = Detector(Path("lockstep"), dict.fromkeys(bugs, "p"), out, limit=10, alone=alone, reduce=False)
        with mock.patch("detector.run", run):
            return list(detector.trials(bugs, seed=1))

    def test_a_campaign_is_resumed_until_its_finding(self):
        [found] = self.detect(["a"], [fuzzed(0, 4000), fuzzed(1, 500, hits=[99])])
        self.assertEqual((found.found, found.cpu, self.times), (True, 4.5, ["10000ms", "6000ms"]))

    def test_a_one_off_neither_ends_a_campaign_nor_counts(self):
        trials = self.detect(["a"], [fuzzed(1, 5000, hits=[1, 2, 3], one_off=True)] * 2)
        self.assertEqual((trials[0].found, trials[0].cpu), (False, 10))
        self.assertEqual(summary(trials)[-1], "- `a`, seed 1, counted as a miss: one-off findings, not counted: 1")

    def test_a_campaign_that_could_not_judge_is_a_miss_with_a_reason(self):
        [missed] = self.detect(["a"], [fuzzed(3, 9900, log="lockstep: too few\n")])
        record = json.loads(missed.json_line())
        self.assertEqual((record["found"], record["doubts"]), (False, ["too few"]))

    def test_a_broken_run_ends_the_measurement(self):
        for status in (2, 3, -9):
            with self.assertRaisesRegex(ToolError, "broken"):
                self.detect(["a"], [Run(status, "", "broken", 1)])

    def test_a_shared_campaign_credits_each_bug_with_its_first_test(self):
        results = [fuzzed(0, 1000)] * 3 + [fuzzed(1, 10000, hits=[49, 4, 9, 19])]
        trials = self.detect(["a", "b", "c"], results, alone=1, failing={4: "a real bug", 9: "b", 19: "b", 49: "a"})
        self.assertEqual([(t.bug, t.found, t.tests, t.cpu) for t in trials],
                         [("b", True, 10, 1), ("a", True, 50, 5), ("c", False, 100, 10)])


class Catalogue(unittest.TestCase):
    def test_the_held_out_bugs_and_the_others_can_be_chosen(self):
        listing = '{"id": "a", "pass": "p", "held_out": false}\n{"id": "b", "pass": "q", "held_out": true}\n'
        with mock.patch("detector.run", return_value=Run(0, listing, "", 0)):
            chosen = [planted_bugs(Path("lockstep"), held_out) for held_out in (None, True, False)]
        self.assertEqual(chosen, [{"a": "p", "b": "q"}, {"b": "q"}, {"a": "p"}])


class CommandLine(unittest.TestCase):
    def test_bad_usage_gives_status_2_and_the_cause(self):
        for arguments, cause in [(["--seeds", "0"], "not a positive"), (["--alone", "61"], "exceeds --limit"),
                                 (["--held-out", "--tuned"], "not allowed with"),
                                 (["--lockstep", "no-such-program"], "is not there")]:
            tool = Path(__file__).with_name("detection")
            ended = subprocess.run([sys.executable, tool, *arguments], capture_output=True, text=True)
            self.assertEqual(ended.returncode, 2)
            self.assertIn(cause, ended.stderr)
