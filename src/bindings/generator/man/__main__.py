"""Writes a man page for every MPI function into a folder."""

import argparse
import re
import sys
from pathlib import Path

from ..constants import read_constants
from ..reader import read_description
from ..source import DescriptionError
from .page import Manual
from .prose import read_prose

BINDINGS = Path(__file__).resolve().parents[2]


def _links(page: str, text: str) -> dict[str, str]:
    """A page's other names, which its NAME section lists, each get a page that includes it."""
    names = re.findall(r"\w+", text.partition(".SH NAME\n")[2].partition(r" \- ")[0])
    return {f"{name}.3": f".so man3/{page}\n" for name in names if f"{name}.3" != page}


def generate(bindings: Path) -> dict[str, str]:
    """The text of each page, by its file's name."""
    description = read_description(bindings / "api")
    manual = Manual(description, read_constants(bindings / "api/constants.txt"),
                    read_prose(bindings / "man", description), (bindings / "mpi.h.in").read_text())
    pages = {path.name: path.read_text().replace("@index@", manual.index())
             for path in (bindings / "man").glob("*.3")}
    pages |= {f"{function.name}.3": manual.page(function) for function in manual.functions}
    for page, text in list(pages.items()):
        pages |= _links(page, text)
    return pages


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m generator.man", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    try:
        pages = generate(BINDINGS)
    except DescriptionError as error:
        sys.exit(str(error))
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in pages.items():
        (folder / name).write_text(text)


if __name__ == "__main__":
    main()
