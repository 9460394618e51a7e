"""Reads the chapters of the description. docs/internals/api-description.md gives the format."""

import re
from dataclasses import replace
from pathlib import Path

from .kinds import DERIVED_LENGTHS, HANDLES, KINDS, Buffer, Handle, Kind
from .model import Description, Function, Mode, Parameter
from .source import DescriptionError, Entry, read_entries

MARKS = {"unwritten", "hot", "shortcut", "anytime", "lockless", "tool", "cast", "tells_form",
         "query", "on_comm", "on_requests", "first_done", "polls", "extension"}
OPTIONS = {"body", "mode", "forms", "returns", "raise_on", "for"}

_PARAMETER = re.compile(r"(?:(out|inout|ref|free) )?(\w+)(?::(\w+))?([?~])?(?:\[(\w*)\])?")


def _kind(entry: Entry, name: str) -> Kind:
    if name not in KINDS:
        raise entry.error(f"'{name}' is not a kind of parameter")
    return KINDS[name]


def _subject(entry: Entry, name: str) -> Handle:
    if name not in HANDLES:
        raise entry.error(f"'{name}' is not a kind of object")
    return Handle(name)


class _Chapter:
    """Reads one file. Its lists and its `every` line are its own; modes are shared by all."""

    def __init__(self, name: str, description: Description):
        self.name = name
        self.description = description
        self.lists: dict[str, list[Parameter]] = {}
        self.patterns: dict[Mode, tuple[str, list[Parameter]]] = {}
        self.everywhere: list[str] = []

    def read(self, entry: Entry) -> None:
        text = " ".join([entry.head, *entry.rest])
        if found := re.fullmatch(r"(\$\w+) = (.+)", text):
            self.lists[found[1]] = self.parameters(entry, found[2])
        elif found := re.fullmatch(r"modes (\w+)(?: from (\S+))?", entry.head):
            self.description.modes[found[1]] = [self.mode(entry, found[1], line) for line in entry.rest]
            if found[2]:
                self.description.mode_headers[found[1]] = found[2]
        elif found := re.fullmatch(r"every( .+|)", text):
            self.everywhere = found[1].split()
        elif found := re.fullmatch(r"(\w+)\((.*)\)(.*)", text):
            self.description.functions += self.functions(entry, found[1], found[2], found[3])
        else:
            raise entry.error("expected a function, a $list, 'modes' or 'every'")

    def mode(self, entry: Entry, family: str, line: str) -> Mode:
        found = re.fullmatch(r"(\w+)(?:: (\w*\*\w*)\((.*)\))?", line)
        if not found:
            raise entry.error(f"'{line}' is neither 'mode' nor 'mode: pattern(parameters)'")
        mode = Mode(family, found[1])
        if found[2]:
            self.patterns[mode] = found[2], self.parameters(entry, found[3])
        return mode

    def parameters(self, entry: Entry, text: str) -> list[Parameter]:
        parameters: list[Parameter] = []
        for item in filter(None, map(str.strip, text.split(","))):
            if item in self.lists:
                parameters += self.lists[item]
            elif found := _PARAMETER.fullmatch(item):
                direction, name, kind_name, sign, length = found.groups()
                kind = _kind(entry, kind_name or name)
                parameters.append(Parameter(name, kind, direction or "in", sign == "?", sign == "~", length))
            else:
                raise entry.error(f"'{item}' is neither a parameter nor a list defined above")
        return parameters

    def functions(self, entry: Entry, stem: str, parameter_text: str, tail: str) -> list[Function]:
        words = self.everywhere + tail.split()
        marks = frozenset(word for word in words if "=" not in word)
        options = dict(word.split("=", 1) for word in words if "=" in word)
        if unknown := (marks - MARKS) | (options.keys() - OPTIONS):
            raise entry.error(f"'{min(unknown)}' is neither a mark nor an option")
        parameters = self.parameters(entry, parameter_text)
        if "tool" in marks:
            parameters = [replace(parameter, deferred=True) for parameter in parameters]
        function = Function(
            entry.place,
            self.name,
            stem,
            tuple(parameters),
            options.get("body", stem.lower()),
            marks,
            mode=self.known_mode(entry, options["mode"]) if "mode" in options else None,
            result=_kind(entry, options["returns"]) if "returns" in options else None,
            raise_on=options.get("raise_on", ""),
            subject=_subject(entry, options["for"]) if "for" in options else None,
        )
        _check_references(entry, function)
        return self.in_all_modes(entry, function, options["forms"]) if "forms" in options else [function]

    def known_mode(self, entry: Entry, text: str) -> Mode:
        family, _, name = text.partition(".")
        if Mode(family, name) not in self.description.modes.get(family, []):
            raise entry.error(f"'{text}' is not a family.mode defined above")
        return Mode(family, name)

    def in_all_modes(self, entry: Entry, function: Function, family: str) -> list[Function]:
        forms = []
        for mode, (pattern, more) in self.patterns.items():
            if mode.family == family:
                stem = pattern.replace("*", function.stem if pattern[0] == "*" else function.stem.lower())
                marks = function.marks - {"hot"} if more else function.marks
                parameters = (*function.parameters, *more)
                forms.append(replace(function, stem=stem, parameters=parameters, mode=mode, marks=marks))
        if not forms:
            raise entry.error(f"this file gives no patterns for the modes '{family}'")
        return forms


def _check_companions(entry: Entry, function: Function, parameter: Parameter) -> None:
    """The checks of some kinds rely on other parameters."""
    if parameter.kind == Buffer(typed=True) and not parameter.deferred:
        try:
            function.layout(parameter)
        except StopIteration:
            raise entry.error(f"'{parameter.name}' needs a count and a datatype after it") from None
    is_rank = parameter.kind in (KINDS["dest"], KINDS["source"], KINDS["root"])
    if is_rank or parameter.length in DERIVED_LENGTHS:
        if not any(other.is_handle("comm") for other in function.parameters):
            raise entry.error(f"'{parameter.name}' needs a communicator")


def _check_references(entry: Entry, function: Function) -> None:
    names = [parameter.name for parameter in function.parameters]
    if len(set(names)) < len(names):
        raise entry.error("two parameters have the same name")
    if function.raise_on not in ("", "none", *names):
        raise entry.error(f"raise_on names '{function.raise_on}', which is not a parameter")
    for parameter in function.parameters:
        _check_companions(entry, function, parameter)
    for length in (parameter.length for parameter in function.parameters):
        if length and length not in (*names, *DERIVED_LENGTHS) and not length.startswith("MAX_"):
            raise entry.error(f"the length '{length}' is not a parameter")


def read_description(folder: Path) -> Description:
    paths = sorted(path for path in folder.glob("*.txt") if path.stem not in ("aliases", "constants"))
    description = Description([path.stem for path in paths], [], {}, {}, {})
    for path in paths:
        chapter = _Chapter(path.stem, description)
        for entry in read_entries(path):
            chapter.read(entry)
    places: dict[str, str] = {}
    for function in description.forms():
        if function.name in places:
            raise DescriptionError(f"{function.place}: {function.name} is also at {places[function.name]}")
        places[function.name] = function.place
    for entry in read_entries(folder / "aliases.txt"):
        alias, _, stem = entry.head.partition(" = ")
        if f"MPI_{stem}" not in places:
            raise entry.error(f"expected 'Alias = Function', and '{stem}' is not a function")
        description.aliases[f"MPI_{alias}"] = f"MPI_{stem}"
    return description
