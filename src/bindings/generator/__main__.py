"""Generates the entry points into a build folder, and checks or updates the public headers in include/."""

import argparse
import sys
from pathlib import Path

from .bodies import bodies_h, find_bodies
from .constants import read_constants
from .descriptor import read_abis
from .entries import entries_c
from .fortran import classic_procedures
from .fortran_modules import fortran_files
from .fortran_wrappers import wrappers_c
from .functions import functions_def
from .header import mpi_h
from .instrumented import instrumented_c
from .reader import read_description
from .source import DescriptionError
from .translations import translations_h

BINDINGS = Path(__file__).resolve().parents[1]
ROOT = BINDINGS.parents[1]


def generate(bindings: Path) -> dict[str, str]:
    """The text of each generated file, by its path. Those under include/ belong in the source tree, and the
    others in the build folder."""
    description = read_description(bindings / "api")
    bodies = find_bodies(description)
    constants = read_constants(bindings / "api/constants.txt")
    files = {
        "include/mpi.h": mpi_h((bindings / "mpi.h.in").read_text(), constants, description),
        "src/base/functions.def": functions_def(description),
        "src/mpi/bodies.h": bodies_h(description, bodies),
        "generated/instrumented.c": instrumented_c(bodies),
        **fortran_files(bindings / "fortran", constants, description),
    }
    for abi in read_abis(bindings / "abi", constants):
        files[f"src/bindings/abi/{abi.name}/translations.h"] = translations_h([*abi.translations.values()])
        for chapter in description.chapters:
            files[f"generated/{abi.name}/{chapter}.c"] = entries_c(abi, description, chapter, bodies)
            if classic_procedures(description, chapter):
                files[f"generated/{abi.name}/{chapter}_fortran.c"] = wrappers_c(abi, description, chapter)
    return files


def holds(path: Path, text: str) -> bool:
    return path.exists() and path.read_text() == text


def write_if_changed(path: Path, text: str) -> None:
    """An unchanged file keeps its time, so that nothing is compiled again for it."""
    if not holds(path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m generator", description=__doc__)
    parser.add_argument("build", type=Path, nargs="?", help="the build folder to write into")
    parser.add_argument("--headers", choices=["check", "update"], help="what to do about include/")
    arguments = parser.parse_args()
    if not arguments.build and not arguments.headers:
        parser.error("give a build folder, --headers, or both")
    try:
        files = generate(BINDINGS)
    except DescriptionError as error:
        sys.exit(str(error))
    headers = {name: files.pop(name) for name in list(files) if name.startswith("include/")}
    stale = [name for name, text in headers.items() if not holds(ROOT / name, text)]
    if stale and arguments.headers == "check":
        sys.exit(f"{', '.join(stale)}: not what the description in src/bindings generates. "
                 "Make any change there, and then run ./dev headers")
    for name in stale if arguments.headers == "update" else []:
        write_if_changed(ROOT / name, headers[name])
    for name, text in files.items() if arguments.build else []:
        write_if_changed(arguments.build / name, text)


if __name__ == "__main__":
    main()
