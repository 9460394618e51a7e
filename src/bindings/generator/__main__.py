"""Usage: python3 -m generator BUILD_FOLDER"""

import sys
from pathlib import Path

from .abi import Abi
from .bodies import bodies_h, find_bodies
from .constants import read_constants
from .entries import entries_c
from .foreign import handle_tables_c, read_translations, translations_h
from .fortran import classic_procedures
from .fortran_modules import fortran_files
from .fortran_wrappers import wrappers_c
from .header import mpi_h
from .reader import read_description
from .source import DescriptionError

BINDINGS = Path(__file__).parent.parent


def generate(bindings: Path) -> dict[str, str]:
    """The text of each generated file, by its path in the build folder."""
    description = read_description(bindings / "api")
    bodies = find_bodies(description)
    standard = Abi("standard", read_constants(bindings / "api/constants.txt"))
    translations = read_translations(bindings / "mpich/constants.txt", standard.constants)
    mpich = Abi("mpich", {each.own.name: each.foreign for each in translations}, foreign=True)
    files = {
        "include/mpi.h": mpi_h((bindings / "mpi.h.in").read_text(), standard, description),
        "src/mpi/bodies.h": bodies_h(description, bodies),
        "src/bindings/mpich/translations.h": translations_h(translations),
        "generated/mpich/handle_tables.c": handle_tables_c(translations),
        **fortran_files(bindings / "fortran", standard.constants, description),
    }
    for abi in (standard, mpich):
        for chapter in description.chapters:
            files[f"generated/{abi.name}/{chapter}.c"] = entries_c(abi, description, chapter, bodies)
            if classic_procedures(description, chapter):
                files[f"generated/{abi.name}/{chapter}_fortran.c"] = wrappers_c(abi, description, chapter)
    return files


def write_if_changed(path: Path, text: str) -> None:
    """An unchanged file keeps its time, so that nothing is compiled again for it."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        sys.exit(__doc__)
    try:
        files = generate(BINDINGS)
    except DescriptionError as error:
        sys.exit(str(error))
    for name, text in files.items():
        write_if_changed(Path(arguments[0]) / name, text)


if __name__ == "__main__":
    main(sys.argv[1:])
