"""Builds programs with the headers of Debian's MPICH and Open MPI, to run on our libraries of those ABIs."""

import hashlib
import re
import shutil
from pathlib import Path

from support import commands
from support.tree import SOURCE, WRAPPERS, Tree

# By our name for the ABI, the suffix of Debian's compiler wrappers and the package that has them.
DEBIAN = {"mpich": ("mpich", "libmpich-dev"), "ompi": ("openmpi", "libopenmpi-dev")}


def declarations(header):
    """The typedefs and prototypes of our mpi.h, each with the name that it declares."""
    for text in re.findall(r"^typedef [^;]*;|^\w+ P?MPIX?_\w+\([^;{]*\);", header, re.MULTILINE):
        if "{" not in text:
            yield re.search(r"(\w+)(\(|;$)", text).group(1), text


class OtherAbi(Tree):
    """Its compile() takes C programs, which may use all of MPI 5.0."""

    def __init__(self, tree, name):
        super().__init__(tree.build)
        self.name = name
        self.folder = tree.lib / "verbena" / name
        if not self.folder.exists():
            commands.cannot_run(f"this build lacks the ABI {name}")
        if not shutil.which(self.wrapper("mpicc")):
            commands.cannot_run(f"Debian's {DEBIAN[name][1]} is not installed")
        # The other MPI's own library lacks the later functions, so ours is linked with. Its header has
        # deprecated some functions, lacks a const, and makes special addresses look like empty arrays.
        self.flags = ["-include", self._completion(), f"-L{self.folder}", "-lmpi",
                      "-Wno-deprecated-declarations", "-Wno-discarded-qualifiers",
                      "-Wno-stringop-overread", "-Wno-stringop-overflow"]

    def wrapper(self, name):
        return f"{name}.{DEBIAN[self.name][0]}"

    def build_as_is(self, folder, wrapper, *arguments):
        """A program as a user of the other MPI has it: built with nothing of ours."""
        __tracebackhide__ = True
        self.run(self.wrapper(wrapper), *arguments, "-w", "-o", "program", cwd=folder, timeout=120)
        return folder / "program"

    def compiler(self, source):
        return Path(shutil.which(self.wrapper(WRAPPERS[source.suffix])))

    def _completion(self):
        """A header that adds to the other MPI's mpi.h the types and functions of later standards."""
        names = Path(__file__).with_suffix(".h")
        theirs = self.run(self.wrapper("mpicc"), "-E", "-dD", names).stdout
        known = set(re.findall(r"\bP?MPIX?_\w+", re.sub(r"(#define \w+).*", r"\1", theirs)))
        ours = declarations((SOURCE / "include/mpi.h").read_text())
        text = names.read_text() + "".join(f"{text}\n" for name, text in ours if name not in known)
        header = self.build / "programs" / hashlib.sha256(text.encode()).hexdigest()[:16] / "completion.h"
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(text)
        return header
