"""Links a mutant into a copy of the program. It reads a finished Ninja build, and leaves that and the sources alone."""

import json
import re
import shlex
from pathlib import Path

from mutation_sites import Mutant
from running import ToolError, run

# The meaning of each opcode becomes code only in the sources that include this header.
_MEMBER = re.compile(r'^#include "(/.*\.cpp)"$', re.MULTILINE)
_SEMANTICS = "compiler/ir/semantics.h"


class DoesNotCompile(Exception):
    """This mutant cannot be built, though another may be."""


class Build:
    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._folder = folder
        listing = run("ninja", "-C", folder, "-t", "commands", "lockstep")
        if listing.status != 0:
            raise ToolError(f"{folder} is not a Ninja build of lockstep: {listing.last_words()}")
        self._link = listing.output.splitlines()[-1]
        if " -o lockstep " not in self._link:
            raise ToolError(f"the last command of the build does not link lockstep: {self._link}")

        # The compiler and its flags, for each source of the program. Tests and benchmarks are left out.
        self._compilers: dict[Path, list[str]] = {}
        # The file that includes a source, if the build compiles it in a batch with others.
        self._batches: dict[Path, Path] = {}
        used = set(shlex.split(listing.output))
        for entry in json.loads((folder / "compile_commands.json").read_text("utf-8")):
            if entry["file"] in used:
                words = shlex.split(entry["command"])
                file = Path(entry["file"]).resolve()
                members = [Path(name).resolve() for name in _MEMBER.findall(file.read_text("utf-8"))]
                self._batches.update(dict.fromkeys(members, file))
                self._compilers.update(dict.fromkeys(members or [file], words[:words.index("-o")]))

    def program_with(self, mutant: Mutant, scratch: Path) -> Path:
        """Builds the program in the given empty folder, and returns its path."""
        original = self._root / mutant.file
        mutated = scratch / mutant.file
        mutated.parent.mkdir(parents=True, exist_ok=True)
        mutated.write_text(mutant.apply(original.read_text("utf-8")), "utf-8")

        objects = []
        units = {self._batches.get(source, source): source for source in self._sources_affected_by(original)}
        for index, (unit, source) in enumerate(units.items()):
            if source not in self._compilers:
                raise DoesNotCompile(f"the build in {self._folder} does not compile {source} into lockstep")
            if unit != source:
                members = [member for member, batch in self._batches.items() if batch == unit]
                unit = scratch / f"{index}.cpp"
                unit.write_text("".join(f'#include "{mutated if m == original else m}"\n' for m in members), "utf-8")
            objects.append(str(scratch / f"{index}.o"))
            # With -iquote, a mutated header is found ahead of the original.
            compiled = run(*self._compilers[source], "-w", "-iquote", scratch, "-o", objects[-1],
                           "-c", mutated if unit == original else unit, folder=self._folder)
            if compiled.status != 0:
                raise DoesNotCompile(compiled.log.strip())

        # Objects named ahead of the libraries take the place of their members.
        program = scratch / "lockstep"
        link = self._link.replace(" -o lockstep ", f" {shlex.join([*objects, '-o', str(program)])} ")
        linked = run("sh", "-c", link, folder=self._folder)
        if linked.status != 0:
            raise ToolError(f"the mutant at {mutant.file}:{mutant.line} does not link:\n{linked.log.strip()}")
        return program

    def _sources_affected_by(self, file: Path) -> list[Path]:
        if file.suffix == ".cpp":
            return [file]
        ours = [source for source in self._compilers if source.is_relative_to(self._root) and source.exists()]
        users = [source for source in ours if f'#include "{_SEMANTICS}"' in source.read_text("utf-8")]
        if not users:
            raise ToolError(f"no source that the build in {self._folder} compiles includes {_SEMANTICS}")
        return users
