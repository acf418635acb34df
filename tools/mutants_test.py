import json
import subprocess
import tempfile
import unittest
from itertools import islice
from pathlib import Path

from mutant_build import Build, DoesNotCompile
from mutant_draw import AREAS, area_of, candidates, files_of
from mutant_verdict import Verdict, judge, summary
from mutation_sites import KINDS, Mutant, mutants_of
from running import Run, ToolError


def changes(kind, line, file="a.cpp"):
    return [mutant.text for mutant in mutants_of(file, line, kind)]


def make_tree(test, files):
    root = Path(test.enterContext(tempfile.TemporaryDirectory())).resolve()
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


class Sites(unittest.TestCase):
    def test_each_later_operand_of_a_condition_is_dropped(self):
        self.assertEqual(changes("condition", "x = a && f(b, c) || d ? e : g;"),
                         ["x = a || d ? e : g;", "x = a && f(b, c) ? e : g;"])

    def test_a_guard_never_leaves_and_another_body_always_runs(self):
        self.assertEqual(changes("condition", "if (f(a)) return;"), ["if (false) return;"])
        self.assertEqual(changes("condition", "} else if (a) {"), ["} else if (true) {"])

    def test_conditions_that_declare_or_go_on_or_would_not_change_are_left(self):
        for line in ["if (auto a = f()) {", "if (a && b", "if (true) {"]:
            self.assertEqual(changes("condition", line), [], line)

    def test_neighbouring_operands_are_swapped(self):
        self.assertEqual(changes("operand", "f(a, b.x, c[0]);"), ["f(b.x, a, c[0]);", "f(a, c[0], b.x);"])
        self.assertEqual(changes("operand", "x = a << b;"), ["x = b << a;"])
        self.assertEqual(changes("operand", "x = a + b;"), [])

    def test_bounds_and_numbers_move_by_one(self):
        self.assertEqual(changes("off-by-one", "a < b[9] && c >= 0x10;"),
                         ["a <= b[9] && c >= 0x10;", "a < b[9] && c > 0x10;", "a < b[10] && c >= 0x10;"])

    def test_comments_and_checks_are_left(self):
        self.assertEqual(changes("off-by-one", "f(1);  // f(1);"), ["f(2);  // f(1);"])
        for line in ["// f(1);", "#if f(1)", "LOCKSTEP_CHECK(a < b);", "if (planted(x)) f(1);", "v.reserve(4);"]:
            self.assertEqual(changes("off-by-one", line), [], line)

    def test_only_the_rows_of_the_opcode_table_are_changed(self):
        self.assertEqual(changes("operand", 'f(a, b);\n  X(isub, "ii", a - b)', "ir/opcodes.h"),
                         ['  X(isub, "ii", b - a)'])

    def test_a_mutant_replaces_its_line(self):
        source = "a;\nf(1);\nb;\n"
        self.assertEqual([m.apply(source) for m in mutants_of("a.cpp", source, "off-by-one")], ["a;\nf(2);\nb;\n"])


class Draws(unittest.TestCase):
    def test_areas_take_turns(self):
        self.assertEqual([area_of(number) for number in range(1, 6)], [*AREAS, "front-end"])

    def test_each_area_of_this_project_has_mutants_of_each_kind(self):
        root = Path(__file__).resolve().parent.parent
        for area in AREAS:
            for kind in KINDS:
                sites = (m for file in files_of(root, area) for m in mutants_of(file, (root / file).read_text(), kind))
                self.assertTrue(any(sites), (area, kind))

    def test_tests_plants_and_checkers_are_not_mutated(self):
        names = ["z.cpp", "isa/a.cpp", "a.h", "a_test.cpp", "a_testing.cpp", "planted_rules.cpp", "isa/validate.cpp"]
        root = make_tree(self, {f"compiler/eu/{name}": "" for name in names})
        self.assertEqual(files_of(root, "back-end"), ["compiler/eu/isa/a.cpp", "compiler/eu/z.cpp"])
        with self.assertRaisesRegex(ToolError, "compiler/passes is not there"):
            files_of(root, "passes")

    def test_a_seed_always_draws_the_same(self):
        root = make_tree(self, {"compiler/eu/a.cpp": "if (x) f(a, b, 1);\n" * 100})
        drawn = [(mutant.kind, mutant.line) for mutant in islice(candidates(root, seed=5, number=4), 2)]
        self.assertEqual(drawn, [("off-by-one", 7), ("off-by-one", 90)])

    def test_two_numbers_have_different_first_choices(self):
        root = make_tree(self, {"compiler/eu/a.cpp": "if (x) f(a, b, 1);\n" * 15})
        drawn = [next(candidates(root, seed=5, number=number)) for number in range(4, 61, 4)]
        self.assertEqual(len({(mutant.kind, mutant.line, mutant.text) for mutant in drawn}), len(drawn))


class Verdicts(unittest.TestCase):
    def judged(self, status, findings=(), log="", **totals):
        plain = {"kind": "crash", "blame": "opt_if", "reproducer": "a.ir", "hit_tests": [3]}
        result = {"tests": 9, "inconclusive": 1, "unsupported": 2, "findings": [plain | f for f in findings]} | totals
        verdict, details = judge(Run(status, json.dumps(result), log, 0))
        return f"{verdict} {details}".replace(" after 9 tests, 3 not judged", "")

    def test_a_finding_that_recurs_is_a_catch(self):
        self.assertEqual(self.judged(1, [{}]), "caught: crash in opt_if")
        self.assertEqual(self.judged(0), "survived")
        self.assertEqual(self.judged(0, [{"known": "old"}]), "survived")

    def test_one_offs_are_named_and_are_no_catch(self):
        one_off = {"one_off": True, "blame": "opt_cse"}
        self.assertEqual(self.judged(0, [one_off]), "survived (one-off findings, not counted: 1)")
        self.assertEqual(self.judged(1, [one_off]), "unjudged (one-off findings, not counted: 1)")
        self.assertEqual(self.judged(1, [one_off, {}]), "caught: crash in opt_if (one-off findings, not counted: 1)")

    def test_a_campaign_that_could_not_judge_says_why(self):
        self.assertEqual(self.judged(3, log="Fuzzing\nlockstep: too few\n"), "unjudged (too few)")
        self.assertEqual(self.judged(3, internal_errors=2), "unjudged (internal errors: 2)")
        self.assertEqual(self.judged(1, [{}], internal_errors=2), "caught: crash in opt_if (internal errors: 2)")

    def test_a_campaign_without_a_result_is_unjudged(self):
        self.assertEqual(judge(Run(-11, "", "", 0)), (Verdict.UNJUDGED, "with status -11"))

    def test_the_summary_counts_the_unjudged_apart(self):
        self.assertEqual(summary([Verdict.CAUGHT, Verdict.SURVIVED]), "Caught 1 of 2.")
        self.assertEqual(summary([Verdict.CAUGHT, Verdict.UNJUDGED]),
                         "Caught 1 of 2. Unjudged, and not counted as caught: 1.")


class Linking(unittest.TestCase):
    """Builds a program of four lines, whose exit status is 10 + 1."""

    def setUp(self):
        self.root = make_tree(self, {
            "compiler/ir/semantics.h": "inline int ten() { return 10; }\n",
            "compiler/sum.cpp": '#include "compiler/ir/semantics.h"\nint sum() { return ten() + 1; }\n',
            "compiler/beside.cpp": "int beside() { return 0; }\n",
            "compiler/sum_bench.cpp": "int unused;\n",
            "main.cpp": "int sum(), beside();\nint main() { return sum() + beside(); }\n",
        })
        folder = self.root / "build"
        folder.mkdir()
        batch = "".join(f'#include "{self.root}/compiler/{name}.cpp"\n' for name in ("beside", "sum"))
        (folder / "batch.cpp").write_text(batch)
        entries = [{"file": str(file), "command": f"c++ -I{self.root} -o {file.stem}.o -c {file}"}
                   for file in self.root.rglob("*.cpp")]
        (folder / "compile_commands.json").write_text(json.dumps(entries))
        (folder / "build.ninja").write_text(
            f"rule compile\n  command = c++ -I{self.root} -o $out -c $in\n"
            "rule archive\n  command = ar rcs $out $in\n"
            "rule link\n  command = c++ main.o -o $out sum.a\n"
            f"build main.o: compile {self.root}/main.cpp\nbuild sum.o: compile {folder}/batch.cpp\n"
            "build sum.a: archive sum.o\nbuild lockstep: link main.o sum.a\n")
        subprocess.run(["ninja", "-C", folder], check=True, capture_output=True)
        self.build = Build(self.root, folder)

    def status_with(self, file, line, text):
        program = self.build.program_with(Mutant("off-by-one", file, line, text), make_tree(self, {}))
        return subprocess.run([program]).returncode

    def test_a_mutated_source_or_header_changes_only_the_copy(self):
        self.assertEqual(self.status_with("compiler/sum.cpp", 2, "int sum() { return ten() + 2; }"), 12)
        self.assertEqual(self.status_with("compiler/ir/semantics.h", 1, "inline int ten() { return 20; }"), 21)
        self.assertEqual(subprocess.run([self.root / "build/lockstep"]).returncode, 11)

    def test_bad_code_and_files_outside_the_program_are_turned_down(self):
        with self.assertRaisesRegex(DoesNotCompile, "eleven"):
            self.status_with("compiler/sum.cpp", 2, "int sum() { return eleven(); }")
        with self.assertRaisesRegex(DoesNotCompile, "does not compile .*sum_bench.cpp"):
            self.status_with("compiler/sum_bench.cpp", 1, "int other;")
