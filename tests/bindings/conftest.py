import sys

import pytest

from support import commands
from support.tree import SOURCE

sys.path.insert(0, str(SOURCE / "src/bindings"))


@pytest.fixture(scope="session")
def description():
    from generator.reader import read_description
    return read_description(SOURCE / "src/bindings/api")


@pytest.fixture
def fortran(tree):
    if not (tree.bin / "mpifort").exists():
        commands.cannot_run("this build has no Fortran bindings")
