"""Reads description files as entries: a line at the margin, and the indented lines under it."""

from dataclasses import dataclass, field
from pathlib import Path


class DescriptionError(Exception):
    """A mistake in the description. The message begins with the file and line."""


@dataclass
class Entry:
    place: str
    head: str
    rest: list[str] = field(default_factory=list)

    def error(self, problem: str) -> DescriptionError:
        return DescriptionError(f"{self.place}: {problem}")


def read_entries(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    for number, whole in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        line = whole.partition("#")[0].rstrip()
        if not line:
            continue
        if not line[0].isspace():
            entries.append(Entry(f"{path}:{number}", line))
        elif entries:
            entries[-1].rest.append(line.strip())
        else:
            raise DescriptionError(f"{path}:{number}: an indented line continues nothing")
    return entries
