"""Reads the folders of ../abi. docs/internals/api-description.md explains the keys of a descriptor."""

import string
from dataclasses import fields
from pathlib import Path
from typing import Any

from .abi import Abi, Types
from .constants import Group
from .source import DescriptionError, Entry, read_entries
from .translations import Translation, read_translations

_FLAGS = ("declared_in_mpi_h", "translates_constants", "translates_addresses", "translates_sentinels",
          "large_partition_counts", "exports_aliases")

_CHOICES = {**{flag: ["yes", "no"] for flag in _FLAGS}, "f08_buffers": ["cfi", "gfortran", "address"]}

# The keys whose values are free text, and the placeholders that each may use.
_TEMPLATES: dict[str, set[str]] = {
    "handle_type": {"type"},
    "file_handle_type": {"type"},
    "status_type": set(),
    "mpix_functions": set(),
    "f08_names": {"stem", "c", "large", "ts"},
}


def _value(entry: Entry, key: str, text: str) -> bool | str:
    if key in _CHOICES:
        if text not in _CHOICES[key]:
            raise entry.error(f"'{key}' must be {' or '.join(_CHOICES[key])}")
        return text == "yes" if key in _FLAGS else text
    if key not in _TEMPLATES:
        raise entry.error(f"'{key}' is not a key of a descriptor")
    try:
        used = {name for _, name, _, _ in string.Formatter().parse(text) if name is not None}
    except ValueError as error:
        raise entry.error(str(error)) from None
    if unknown := used - _TEMPLATES[key]:
        raise entry.error(f"'{key}' has no placeholder {{{min(unknown)}}}")
    return text


def _read_descriptor(path: Path) -> dict[str, Any]:
    values = {}
    for entry in read_entries(path):
        key, _, text = map(str.strip, " ".join([entry.head, *entry.rest]).partition("="))
        if key in values:
            raise entry.error(f"'{key}' is given twice")
        values[key] = _value(entry, key, text)
    if missing := {*_CHOICES, *_TEMPLATES} - values.keys():
        raise DescriptionError(f"{path}: the key '{min(missing)}' is missing")
    return values


def read_abi(folder: Path, standard: dict[str, Group]) -> Abi:
    values = _read_descriptor(folder / "descriptor.txt")
    types = Types(**{field.name: values.pop(field.name) for field in fields(Types)})
    if values["translates_constants"]:
        translations = read_translations(folder / "constants.txt", standard)
    else:
        translations = {name: Translation(group, group) for name, group in standard.items()}
    return Abi(name=folder.name, types=types, translations=translations, **values)


def read_abis(parent: Path, standard: dict[str, Group]) -> list[Abi]:
    return [read_abi(path.parent, standard) for path in sorted(parent.glob("*/descriptor.txt"))]
