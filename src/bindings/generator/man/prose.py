"""Reads what the files of ../../man say about each function."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ..model import Description, Function
from ..source import DescriptionError, Entry, read_entries

_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")
_DIRECTIVE = re.compile(r"[@$]|\+ |(T_|MPIX_)?ERR_\w+: |see: |handler: ")

# Functions that share an entry refer to each other, unless they are more than this.
_SIBLINGS_MAX = 4


@dataclass
class Prose:
    place: str
    summary: str = ""
    paragraphs: list[str] = field(default_factory=list)
    meanings: dict[str, str] = field(default_factory=dict)  # by "name", or "out name"
    errors: list[tuple[str, str]] = field(default_factory=list)  # a class and a cause
    handler: str = ""  # whose error handler applies, where the body chooses it
    see: list[str] = field(default_factory=list)
    manual: str = ""  # the page of docs/ on its chapter


def _variants(entry: Entry) -> list[list[str]]:
    """The lines of an entry, once for each of the alternatives that its braces hold."""
    text = "\n".join([entry.head, *entry.rest]).replace(" \\\n", " ")
    counts = {len(choices.split("|")) for choices in _ALTERNATIVES.findall(text)} or {1}
    if len(counts) > 1:
        raise entry.error("its braces hold different numbers of alternatives")
    texts = (_ALTERNATIVES.sub(lambda found: found[1].split("|")[i], text) for i in range(counts.pop()))
    return [[line.strip() for line in each.splitlines() if line.strip()] for each in texts]


def _items(lines: list[str]) -> list[str]:
    """Joins each line that is no directive to the one before it."""
    items: list[str] = []
    for line in lines:
        if items and not _DIRECTIVE.match(line) and not items[-1].startswith("$"):
            items[-1] += f" {line}"
        else:
            items.append(line)
    return items


def _meanings(item: str) -> dict[str, str]:
    names, _, meaning = item.removeprefix("@").partition(": ")
    direction = "out " if names.startswith("out ") else ""
    return {direction + name: meaning for name in names.removeprefix("out ").split(", ")}


class _Chapter:
    """Reads the glossary, and then one file. A meaning or a $text holds from its place on."""

    def __init__(self, paths: list[Path], names: dict[str, str]):
        self.names = names  # of the functions, by their stems
        self.meanings: dict[str, str] = {}
        self.texts: dict[str, list[str]] = {}
        self.forms: dict[str, tuple[str, list[str]]] = {}
        self.manual = ""
        self.entries: dict[str, tuple[Entry, str, list[str], dict[str, str]]] = {}
        for entry in (entry for path in paths for entry in read_entries(path)):
            self.read(entry)

    def read(self, entry: Entry) -> None:
        if entry.head.startswith("@"):
            self.meanings |= _meanings(" ".join([entry.head, *entry.rest]))
        elif entry.head.startswith("$"):
            self.texts[entry.head] = _items(entry.rest)
        elif entry.head.startswith("manual: "):
            self.manual = entry.head.removeprefix("manual: ")
        elif found := re.fullmatch(r"form (\w+): (.*\*.*)", entry.head):
            self.forms[found[1]] = found[2], _items(entry.rest)
        else:
            self.functions(entry)

    def functions(self, entry: Entry) -> None:
        variants = _variants(entry)
        stems = [lines[0].partition(": ")[0] for lines in variants]
        siblings = [f"see: {' '.join(stems)}"] if len(stems) <= _SIBLINGS_MAX else []
        for stem, (head, *lines) in zip(stems, variants):
            if stem in self.entries:
                raise entry.error(f"{stem} is also at {self.entries[stem][0].place}")
            self.entries[stem] = entry, head.partition(": ")[2], _items(lines) + siblings, dict(self.meanings)

    def add(self, prose: Prose, entry: Entry, items: list[str]) -> None:
        for item in items:
            label, _, rest = item.partition(": ")
            if item.startswith("$"):
                if item not in self.texts:
                    raise entry.error(f"{item} is not defined")
                self.add(prose, entry, self.texts[item])
            elif item.startswith("@"):
                prose.meanings |= _meanings(item)
            elif label == "see":
                prose.see += [self.names.get(stem, f"MPI_{stem}") for stem in rest.split()]
            elif label == "handler":
                prose.handler = rest
            elif item.startswith(("ERR_", "T_ERR_")):
                prose.errors.append((f"MPI_{label}", rest))
            elif item.startswith("MPIX_ERR_") and label.isidentifier():
                prose.errors.append((label, rest))
            elif item.startswith("+ ") or not prose.paragraphs:
                prose.paragraphs.append(item.removeprefix("+ "))
            else:
                prose.paragraphs[-1] += f" {item}"

    def prose(self, function: Function, forms: list[Function]) -> Prose:
        """`forms` are the functions that one line of the description makes. The first has the entry."""
        if forms[0].stem not in self.entries:
            raise DescriptionError(f"{function.place}: man/{function.chapter}.txt lacks {forms[0].stem}")
        entry, summary, items, meanings = self.entries[forms[0].stem]
        pattern, more = self.forms.get(function.mode.name if function.mode else "", ("*", []))
        prose = Prose(entry.place, pattern.replace("*", summary), meanings=dict(meanings),
                      see=[form.name for form in forms], manual=self.manual)
        self.add(prose, entry, items + more)
        return prose


def read_prose(folder: Path, description: Description) -> dict[str, Prose]:
    """By the name of each function that has a body. A function may be in any chapter's file."""
    names = {function.stem: function.name for function in description.functions}
    chapters = [_Chapter([folder / "glossary.txt", folder / f"{chapter}.txt"], names)
                for chapter in description.chapters]
    owners = {stem: chapter for chapter in chapters for stem in chapter.entries}
    for stem in owners.keys() - names.keys():
        raise owners[stem].entries[stem][0].error(f"{stem} is not a function")
    forms: dict[str, list[Function]] = {}
    for function in description.functions:
        if function.is_written:
            forms.setdefault(function.place, []).append(function)
    return {function.name: owners.get(group[0].stem, chapters[0]).prose(function, group)
            for group in forms.values() for function in group}
