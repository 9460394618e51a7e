"""Writes the translation between the constants of a foreign ABI and the library's own."""

from dataclasses import dataclass, replace
from pathlib import Path

from .abi import GENERATED, define
from .constants import Group, parse_values
from .kinds import HANDLES, Handle
from .source import read_entries

# How many values an open group can have past its largest constant.
OPEN_RANGE = 1 << 26


@dataclass(frozen=True)
class Translation:
    own: Group
    foreign: Group
    style: str  # "", "bits", "open" or "sizes"

    def pairs(self) -> dict[int, int]:
        """From the foreign values to the library's own."""
        return {self.foreign.values[name]: value for name, value in self.own.values.items()}


def read_translations(path: Path, own: dict[str, Group]) -> list[Translation]:
    translations = []
    for entry in read_entries(path):
        name, _, style = entry.head.partition(" ")
        values = parse_values(entry)
        if name not in own or values.keys() != own[name].values.keys():
            raise entry.error(f"the standard ABI has no group '{name}' of exactly these constants")
        translations.append(Translation(own[name], replace(own[name], values=values), style))
    return translations


def as_permutation(pairs: dict[int, int]) -> dict[int, int]:
    """Adds the values that mean something only on our side, so that they cannot slip in with that meaning,
    and so that any value at all survives the way in and out."""
    strays = sorted(set(pairs.values()) - set(pairs))
    unused = sorted(set(pairs) - set(pairs.values()))
    return {**pairs, **dict(zip(strays, unused))}


def _statements(translation: Translation, pairs: dict[int, int]) -> list[str]:
    if translation.style == "bits":
        moved = " | ".join(f"(value & {old} ? {new} : 0)" for old, new in pairs.items())
        return [f"return (value & ~{sum(pairs)}) | {moved};"]
    lines = ["if (vb_likely(value >= 0)) return value;"] if max(pairs) < 0 else []
    if translation.style == "open":
        ends = max(translation.own.values.values()), max(translation.foreign.values.values())
        for old, new in (ends, ends[::-1]):
            lines.append(f"if (value > {old} && value <= {old + OPEN_RANGE}) return value - {old} + {new};")
    cases = [f"case {old}: return {new};" for old, new in sorted(pairs.items()) if old != new]
    return [*lines, "switch (value) {", *cases, "default: return value;", "}"]


def _functions(translation: Translation) -> str:
    inward = as_permutation(translation.pairs())
    outward = {new: old for old, new in inward.items()}
    c_type = "MPI_Offset" if translation.own.c_type == "MPI_Offset" else "int"
    head = f"static inline {c_type} vb_{translation.own.name}_{{}}({c_type} value)"
    ways = ("in", inward), ("out", outward)
    return "\n".join(define(head.format(way), _statements(translation, pairs)) for way, pairs in ways)


def _handle_kind(group: Group) -> Handle | None:
    return next((kind for kind in map(Handle, HANDLES) if kind.c_type == group.c_type), None)


def translations_h(translations: list[Translation]) -> str:
    head = f"/* Constants into and out of a foreign ABI. {GENERATED} */\n#pragma once\n\n"
    head += '#include <mpi.h>\n\n#include "base/compiler.h"\n'
    wanted = (each for each in translations if each.style != "sizes" and not _handle_kind(each.own))
    return "\n".join([head, *map(_functions, wanted)])


def handle_tables_c(translations: list[Translation]) -> str:
    inward, outward = [], []
    for translation in translations:
        if kind := _handle_kind(translation.own):
            null = translation.own.values.get(f"{kind.c_type.upper()}_NULL")
            for foreign, own in translation.pairs().items():
                outward.append(f"    [{own:#x}] = {foreign:#x},")
                if own != null:
                    slot = f"[{kind.pool}][VB_FOREIGN_SLOT({foreign:#x}U)]"
                    inward.append(f"    {slot} = {{{foreign:#x}, {own:#x}}},")
    lines = [f"/* A foreign ABI's predefined handles. {GENERATED} */", '#include "bindings/handles.h"', ""]
    lines += ["const struct vb_handle_pair vb_own_handles[VB_KIND_COUNT][VB_FOREIGN_SLOTS] = {"]
    lines += [*inward, "};", ""]
    lines += ["const uint32_t vb_foreign_handles[VB_HANDLE_PREDEFINED_END] = {", *outward, "};", ""]
    return "\n".join(lines)
