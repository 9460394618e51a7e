"""The constants of an ABI, in groups."""

import re
from dataclasses import dataclass
from pathlib import Path

from .source import Entry, read_entries


@dataclass(frozen=True)
class Group:
    name: str
    c_type: str
    title: str
    values: dict[str, int]


def parse_values(entry: Entry) -> dict[str, int]:
    values: dict[str, int] = {}
    for item in " ".join(entry.rest).split():
        name, _, value = item.partition("=")
        name = name if name.startswith("MPIX_") else f"MPI_{name}"
        try:
            values[name] = values[f"MPI_{value}"] if value[:1].isalpha() else int(value, 0)
        except (KeyError, ValueError):
            raise entry.error(f"'{item}' is neither NAME=number nor NAME=EARLIER_NAME") from None
    return values


def _parse_group(entry: Entry) -> Group:
    head = re.fullmatch(r"(\w+) \((.+?)\): (.+)", entry.head)
    if not head:
        raise entry.error("expected 'name (type): title'")
    return Group(head[1], head[2], head[3], parse_values(entry))


def read_constants(path: Path) -> dict[str, Group]:
    return {group.name: group for group in map(_parse_group, read_entries(path))}
