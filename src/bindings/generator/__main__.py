"""Usage: python3 -m generator BUILD_FOLDER"""

import sys
from pathlib import Path

from .abi import Abi
from .bodies import bodies_h, find_bodies
from .constants import read_constants
from .entries import entries_c
from .header import mpi_h
from .reader import read_description
from .source import DescriptionError

BINDINGS = Path(__file__).parent.parent


def generate(api: Path) -> dict[str, str]:
    """The text of each generated file, by its path in the build folder."""
    description = read_description(sorted(set(api.glob("*.txt")) - {api / "constants.txt"}))
    standard = Abi("standard", read_constants(api / "constants.txt"))
    bodies = find_bodies(description)
    files = {
        "include/mpi.h": mpi_h((BINDINGS / "mpi.h.in").read_text(), standard, description),
        "src/mpi/bodies.h": bodies_h(description, bodies),
    }
    for chapter in description.chapters:
        files[f"generated/standard/{chapter}.c"] = entries_c(standard, description.forms(chapter), bodies)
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
        files = generate(BINDINGS / "api")
    except DescriptionError as error:
        sys.exit(str(error))
    for name, text in files.items():
        write_if_changed(Path(arguments[0]) / name, text)


if __name__ == "__main__":
    main(sys.argv[1:])
