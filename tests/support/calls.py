"""Which MPI functions the test programs call."""

from support.tree import SOURCE

# Built so, a program binds each function at its first call, even one that it calls through a pointer.
LAZY_BINDING = ["-fno-pie", "-no-pie", "-Wl,-z,lazy"]


class Calls:
    def __init__(self, tree, folder):
        self._auditor = folder / "first_calls.so"
        self._file = folder / "calls"
        self._file.touch()
        self.programs = set()
        tree.run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", SOURCE / "tests/support/first_calls.c", "-o",
                 self._auditor)

    def watch(self, program):
        """The environment that notes this program's calls."""
        self.programs.add(program.name)
        return {"LD_AUDIT": self._auditor, "TEST_CALLS": self._file}

    def functions(self):
        return set(self._file.read_text().split())
