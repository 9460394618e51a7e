"""An installed Verbena, and compiling and running programs with it."""

import hashlib
import os
from pathlib import Path

from support import commands

SOURCE = Path(__file__).resolve().parents[2]
WRAPPERS = {".c": "mpicc", ".cpp": "mpicxx", ".f": "mpifort", ".f90": "mpifort", ".F90": "mpifort"}
C_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-pthread", f"-I{SOURCE}/tests/mpi"]

# A sanitizer's compiler flags and environment. The adapter model is loaded ahead of its run-time library.
SANITIZERS = {
    "asan": (["-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
             {"ASAN_OPTIONS": "verify_asan_link_order=0:allocator_may_return_null=1",
              "LSAN_OPTIONS": f"suppressions={SOURCE}/tests/support/leaks.supp:print_suppressions=0",
              "UBSAN_OPTIONS": "print_stacktrace=1"}),
    "tsan": (["-fsanitize=thread"],
             {"TSAN_OPTIONS": f"suppressions={SOURCE}/tests/support/races.supp:halt_on_error=1"}),
}


def simulated_nodes(*slots):
    """mpirun's arguments for nodes that share no memory, with so many ranks on each."""
    hosts = ",".join(f"simulated{node}:{count}" for node, count in enumerate(slots) if count)
    return ["--launcher", "local", "--host", hosts, "-n", sum(slots)]


class Tree:
    """The build folder `build`, installed in `build/install`."""

    def __init__(self, build, flags=(), env=None):
        self.source = SOURCE
        self.build = build
        self.prefix = build / "install"
        self.bin = self.prefix / "bin"
        self.lib = self.prefix / "lib"
        self.flags = list(flags)
        self.env = {"PATH": f"{self.bin}:{os.environ['PATH']}", **(env or {})}

    def start(self, *command, env=None, **options):
        """A commands.Job, for a `with` statement, with our commands first on PATH."""
        return commands.Job(*command, env={**self.env, **(env or {})}, **options)

    def run(self, *command, env=None, **options):
        """commands.run, with our commands first on PATH."""
        __tracebackhide__ = True
        return commands.run(*command, env={**self.env, **(env or {})}, **options)

    def mpirun(self, *arguments, **options):
        __tracebackhide__ = True
        return self.run(self.bin / "mpirun", *arguments, **options)

    def compiler(self, source):
        return self.bin / WRAPPERS[source.suffix]

    def compile(self, source, *flags):
        """The program made from a file, named absolutely or from the project's root. It is kept.
        A Path among the flags is a further source."""
        __tracebackhide__ = True
        source = SOURCE / source
        language_flags = C_FLAGS if source.suffix == ".c" else []
        command = [self.compiler(source), "-O1", "-g", *language_flags, source, *self.flags, *flags, "-lm"]
        inputs = [source, *source.parent.glob("*.h"), *SOURCE.glob("tests/mpi/*.h"), command[0],
                  self.prefix / "include/mpi.h",
                  *(flag for flag in flags if isinstance(flag, Path) and flag.suffix in WRAPPERS)]
        digest = hashlib.sha256(repr(command).encode() + b"".join(path.read_bytes() for path in inputs))
        program = self.build / "programs" / digest.hexdigest()[:16] / source.stem
        if not program.exists():
            program.parent.mkdir(parents=True, exist_ok=True)
            unfinished = program.with_suffix(f".{os.getpid()}")
            self.run(*command, "-o", unfinished, cwd=program.parent, timeout=300, tidy=False)
            unfinished.rename(program)
        return program

    def compile_text(self, text, *flags, name="program.c"):
        __tracebackhide__ = True
        source = self.build / "programs" / hashlib.sha256(text.encode()).hexdigest()[:16] / name
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(text)
        return self.compile(source, *flags)
