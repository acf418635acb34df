import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from ledger_entries import read_ledger
from ledger_page import as_text, page_of
from ledger_replay import Replayer, Status, exit_status
from running import ToolError

ROOT = Path(__file__).resolve().parent.parent
HEADER = {"target": "opencl:pocl", "finding": "wrong-result driver in 3.1", "newest": "wrong-result", "cause": "Cause.",
          "rule": "Rule.", "evidence": "Evidence.", "upstream": "Not searched", "found": "fuzz"}

# In place of lockstep: a tool is a file with its description and its verdict, and the installed one lies beside this.
STAND_IN = """
import json, sys
from pathlib import Path
words = sys.argv
tool = Path(words[words.index("--tool") + 1]) if "--tool" in words else Path(words[0]).with_name("installed")
if not tool.exists():
    print("lockstep: unsupported: there is no OpenCL device", file=sys.stderr)
    sys.exit(3)
for file in words[words.index("--") + 1:]:
    print(json.dumps({"file": file, "message": "why"} | json.loads(tool.read_text())))
"""
WRONG, PASS = {"verdict": "finding", "kind": "wrong-result", "blame": "driver"}, {"verdict": "pass"}


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def add(self, name, changes=None):
        fields = {key: value for key, value in (HEADER | (changes or {})).items() if value is not None}
        (self.folder / name).write_text("".join(f"; {key}: {value}\n" for key, value in fields.items()))


class TheLedger(unittest.TestCase):
    def test_every_header_is_complete_and_the_page_is_current(self):
        page = page_of(read_ledger(ROOT / "corpus/outside"))
        self.assertTrue(page == (ROOT / "docs/reference/ledger.md").read_text(), "run tools/ledger page")

    def test_an_unknown_name_is_bad_usage(self):
        ran = subprocess.run([ROOT / "tools/ledger", "replay", "no-such-test"], capture_output=True, text=True)
        self.assertEqual((ran.returncode, ran.stderr), (2, "ledger: no test or compiler is called no-such-test\n"))


class Headers(InFolder):
    def test_a_fault_is_named_with_its_file(self):
        for changes, message in [
            ({"rule": None, "found": None}, "a.ir: the header lacks rule, found"),
            ({"cause": " "}, "a.ir:4: 'cause' is empty"),
            ({"newest": "wrong"}, "a.ir:3: 'newest' is one of wrong-result, "),
            ({"found": "fuzz\n; rule: Another."}, "a.ir:9: a second 'rule'"),
            ({"finding": "wrong-result in 3.1"}, "a.ir: 'finding' must read"),
            ({"target": "self"}, "a.ir: no compiler"),
            ({"same cause as": "b"}, "a.ir: 'same cause as' must name a test"),
            ({"same cause as": "a"}, "a.ir: 'same cause as' must name a test"),
        ]:
            self.add("a.ir", changes)
            with self.subTest(message), self.assertRaisesRegex(ToolError, message):
                read_ledger(self.folder)


class Page(InFolder):
    def test_it_counts_causes_that_are_in_the_newest_release(self):
        self.add("a.ir")
        self.add("shape.ir", {"same cause as": "a"})
        self.add("doubt.ir", {"not counted": "It may be legal."})
        self.add("old.ir", {"newest": "fixed"})
        self.add("hidden.ir", {"newest": "fixed"})
        self.add("hidden-but-there.ir", {"same cause as": "hidden"})
        self.add("crash.ir", {"newest": "crash"})
        self.add("other.ir", {"target": "igc"})
        page = page_of(read_ledger(self.folder))
        self.assertIn("have 3 distinct wrong-result bugs, in 2 compilers", page)
        self.assertIn("| PoCL | 7.1 | 2 | 1 | 1 | 7 |", page)

    def test_a_header_stays_text(self):
        self.assertEqual(as_text("<b> [a](b) *x* a|b `a[i] | *p` `` https://a"),
                         r"\<b\> \[a\](b) \*x\* a\|b `a[i] \| *p` \`\` https:\//a")


class Replay(InFolder):
    def statuses(self, installed, newest, header=None, **options):
        """Of the claims on `newest` and on `finding`, and then the exit statuses without and with --allow-absent."""
        self.add("a.ir", header)
        program = self.folder / "lockstep"
        program.write_text(f"#!{sys.executable}{STAND_IN}")
        os.chmod(program, 0o755)
        for name, version, verdict in ("installed", "3.1", installed), ("newest", "7.1", newest):
            (self.folder / name).unlink(missing_ok=True)
            if verdict:
                (self.folder / name).write_text(json.dumps({"target": f"PoCL {version}"} | verdict))
        replayer = Replayer(str(program), {"pocl": str(self.folder / "newest")}, **options)
        entries = read_ledger(self.folder)
        claims = replayer.claims(entries, replayer.builds(entries[0].compiler, entries)[0])
        return *(claim.status for claim in claims), exit_status(claims, False), exit_status(claims, True)

    def test_true_lines_hold(self):
        self.assertEqual(self.statuses(WRONG, WRONG), (Status.HOLDS, Status.HOLDS, 0, 0))
        self.assertEqual(self.statuses(WRONG, PASS, {"newest": "fixed"}), (Status.HOLDS, Status.HOLDS, 0, 0))

    def test_false_lines_do_not(self):
        self.assertEqual(self.statuses(WRONG, PASS), (Status.FALSE, Status.HOLDS, 1, 1))
        self.assertEqual(self.statuses(WRONG, WRONG, {"newest": "fixed"}), (Status.FALSE, Status.HOLDS, 1, 1))
        self.assertEqual(self.statuses(WRONG | {"blame": "reference"}, WRONG), (Status.HOLDS, Status.FALSE, 1, 1))

    def test_what_was_not_judged_is_not_fixed(self):
        self.assertEqual(self.statuses(WRONG, {"verdict": "unsupported"}, {"newest": "fixed"}),
                         (Status.UNJUDGED, Status.HOLDS, 3, 3))

    def test_what_is_absent_is_no_pass(self):
        self.assertEqual(self.statuses(WRONG, None), (Status.ABSENT, Status.HOLDS, 3, 0))
        self.assertEqual(self.statuses(WRONG | {"target": "PoCL 13.1"}, WRONG), (Status.HOLDS, Status.ABSENT, 3, 0))
        self.assertEqual(self.statuses(None, None), (Status.ABSENT, Status.ABSENT, 3, 3))
        self.assertEqual(self.statuses(PASS, PASS, {"unless the CPU has": "avx512f"}, cpu_features=("avx512f",)),
                         (Status.ABSENT, Status.ABSENT, 3, 3))
