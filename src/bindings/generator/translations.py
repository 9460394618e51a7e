"""Translates between the values that constants have in an ABI and those that the library uses, which are the
standard ABI's."""

from dataclasses import dataclass, replace
from pathlib import Path

from .c_text import GENERATED, define
from .constants import Group, parse_values
from .kinds import HANDLES, Handle
from .source import read_entries

# How many values an open group can have past its largest constant.
OPEN_RANGE = 1 << 26

STYLES = ("", "bits", "open", "sizes")

_HANDLE_LISTS = ("NULL_HANDLES", "PREDEFINED_HANDLES", "HANDLE_ALIASES")


@dataclass(frozen=True)
class Translation:
    own: Group  # with the library's values
    user: Group  # with the ABI's
    style: str = ""

    def pairs(self) -> dict[int, int]:
        """From the ABI's values to the library's. Of constants that share a value, the first counts."""
        pairs: dict[int, int] = {}
        for name, value in self.own.values.items():
            pairs.setdefault(self.user.values[name], value)
        return pairs

    @property
    def is_negative(self) -> bool:
        """Whether all constants are negative on both sides, so that no other value needs translating."""
        return max([*self.own.values.values(), *self.user.values.values()]) < 0


def read_translations(path: Path, own: dict[str, Group]) -> dict[str, Translation]:
    translations = {}
    for entry in read_entries(path):
        name, _, style = entry.head.partition(" ")
        values = parse_values(entry)
        if name not in own or values.keys() != own[name].values.keys():
            raise entry.error(f"the standard ABI has no group '{name}' of exactly these constants")
        if style not in STYLES:
            raise entry.error(f"'{style}' is not a style of translation")
        translations[name] = Translation(own[name], replace(own[name], values=values), style)
    return translations


def as_permutation(pairs: dict[int, int]) -> dict[int, int]:
    """A value that is a constant only for the library must not reach it unchanged, or it would be taken for
    that constant. So each is paired with a value that is a constant only in the ABI. The result is one to
    one, and so any integer survives translation in and out again."""
    only_own = sorted(set(pairs.values()) - set(pairs))
    only_user = sorted(set(pairs) - set(pairs.values()))
    return {**pairs, **dict(zip(only_own, only_user))}


def _open_range(old: int, new: int) -> list[str]:
    """Moves the values past `old`, the largest constant on one side, to follow `new`, that of the other. If
    the two ranges are apart they are exchanged, so that the translation stays one to one."""
    moves = [(old, new), (new, old)] if abs(old - new) > OPEN_RANGE else [(old, new)]
    return [f"if (value > {start} && value <= {start + OPEN_RANGE}) return value - {start} + {end};"
            for start, end in moves]


def _statements(translation: Translation, pairs: dict[int, int], ends: tuple[int, int]) -> list[str]:
    if all(old == new for old, new in pairs.items()):
        return ["return value;"]
    if translation.style == "bits":
        moved = " | ".join(f"(value & {old} ? {new} : 0)" for old, new in pairs.items())
        return [f"return (value & ~{sum(pairs)}) | {moved};"]
    lines = ["if (vb_likely(value >= 0)) return value;"] if translation.is_negative else []
    if translation.style == "open":
        lines += _open_range(*ends)
    cases = [f"case {old}: return {new};" for old, new in sorted(pairs.items()) if old != new]
    return [*lines, "switch (value) {", *cases, "default: return value;", "}"]


def _functions(translation: Translation) -> str:
    inward = as_permutation(translation.pairs())
    outward = {new: old for old, new in inward.items()}
    outward.update({value: translation.user.values[name] for name, value in translation.own.values.items()})
    c_type = "MPI_Offset" if translation.own.c_type == "MPI_Offset" else "int"
    head = f"static inline {c_type} vb_{translation.own.name}_{{}}({c_type} value)"
    user_end, own_end = (max(group.values.values()) for group in (translation.user, translation.own))
    return "\n".join([define(head.format("in"), _statements(translation, inward, (user_end, own_end))),
                      define(head.format("out"), _statements(translation, outward, (own_end, user_end)))])


def _handle_kind(group: Group) -> Handle | None:
    return next((kind for kind in map(Handle, HANDLES) if kind.c_type == group.c_type), None)


def _handle_lists(translations: list[Translation]) -> str:
    """Lists of X(kind, the ABI's value, the library's value, name), for the ABI's own C to make tables of. A
    name is in lower case, without "mpi_". A handle's further names are in VB_HANDLE_ALIASES."""
    lists: dict[str, list[str]] = {f"VB_{name}": [] for name in _HANDLE_LISTS}
    for translation in translations:
        if kind := _handle_kind(translation.own):
            seen = set()
            for name, own in translation.own.values.items():
                is_null = name == f"{kind.c_type.upper()}_NULL"
                first = "NULL_HANDLES" if is_null else "PREDEFINED_HANDLES"
                which = "HANDLE_ALIASES" if own in seen else first
                user, short = translation.user.values[name], name.lower().removeprefix("mpi_")
                lists[f"VB_{which}"].append(f"X({kind.pool}, {user:#x}U, {own:#x}, {short})")
                seen.add(own)
    return "\n".join(" \\\n    ".join([f"#define {macro}(X)", *rows]) + "\n" for macro, rows in lists.items())


def _has_functions(translation: Translation) -> bool:
    c_type = translation.own.c_type
    return translation.style != "sizes" and (c_type in ("int", "MPI_Offset") or c_type.startswith("enum "))


def _sizes(translation: Translation) -> str:
    return "".join(f"#define VB_USER_{name.removeprefix('MPI_')} {value}\n"
                   for name, value in translation.user.values.items())


def translations_h(translations: list[Translation]) -> str:
    head = f"/* Constants from the ABI's values to the library's, and back. {GENERATED} */\n#pragma once\n\n"
    head += '#include <mpi.h>\n\n#include "base/compiler.h"\n'
    functions = map(_functions, filter(_has_functions, translations))
    sizes = [_sizes(translation) for translation in translations if translation.style == "sizes"]
    return "\n".join([head, *functions, *sizes, _handle_lists(translations)])
