"""Lays a function's page out, in the man macros."""

import re
import textwrap

from ..constants import Group
from ..fortran import Procedure, classic_procedures, modern_procedures
from ..model import Description, Function, Parameter
from ..source import DescriptionError
from . import derived, synopsis
from .prose import Prose

_DIRECTIONS = {"in": "in", "ref": "in", "out": "out", "inout": "in and out", "free": "in and out"}
_MARKUP = re.compile(r"`(\w+)`|\b(MPIX?_\w*[^\W_])\b")

# Names that prose may use, besides those of functions and constants.
_OTHER_NAMES = {"MPI_Aint", "MPI_ERROR", "MPI_SOURCE", "MPI_TAG", "MPI_VAL"}


def _by_function(procedures: list[Procedure]) -> dict[str, list[Procedure]]:
    found: dict[str, list[Procedure]] = {}
    for procedure in procedures:
        found.setdefault(procedure.function.stem, []).append(procedure)
    return found


def _code(title: str, lines: list[str]) -> list[str]:
    bold = [re.sub(r"\b(MPIX?_[A-Z]+(?:_?[a-z]\w*))\(", r"\\fB\1\\fP(", line) for line in lines]
    return [f".SS {title}", ".nf", *bold, ".fi"]


def _references(names: list[str]) -> list[str]:
    return [f".BR {name} (3){',' * (name != names[-1])}" for name in names]


class Manual:
    def __init__(self, description: Description, constants: dict[str, Group], prose: dict[str, Prose],
                 header: str):
        self.description, self.constants, self.prose, self.header = description, constants, prose, header
        self.functions = [function for function in description.functions if function.is_written]
        self.pages = {form.name: function.name for function in self.functions for form in function.forms()}
        self.names = {*self.pages, *description.aliases, *_OTHER_NAMES,
                      *(name for g in constants.values() for name in g.values)}
        self.classic = _by_function(classic_procedures(description))
        self.modern = _by_function(modern_procedures(description))

    def fail(self, function: Function, problem: str) -> DescriptionError:
        return DescriptionError(f"{self.prose[function.name].place}: in {function.name}, {problem}")

    def text(self, function: Function, text: str) -> list[str]:
        """Sets parameters in italics and MPI's names in bold, and refuses any that does not exist."""
        def mark(found: re.Match[str]) -> str:
            if not (function.named(found[1]) if found[1] else found[2] in self.names):
                raise self.fail(function, f"{found[0]} is not known")
            return rf"\fI{found[1]}\fP" if found[1] else rf"\fB{found[2]}\fP"

        marked = _MARKUP.sub(mark, re.sub(r"(?<= )-", r"\\-", text))
        lines = textwrap.wrap(marked, 78, break_long_words=False, break_on_hyphens=False)
        return [r"\&" * line.startswith((".", "'")) + line for line in lines]

    def paragraphs(self, function: Function, texts: list[str]) -> list[str]:
        return [line for text in texts for line in [".PP", *self.text(function, text)]][1:]

    def aliases(self, function: Function) -> list[str]:
        return [alias for alias, name in self.description.aliases.items() if name == function.name]

    def synopsis(self, function: Function) -> list[str]:
        lines = _code("C", synopsis.in_c(function, self.header))
        if function.stem in self.classic:
            lines += _code("Fortran", synopsis.in_fortran("mpi", self.classic[function.stem]))
        if function.stem in self.modern:
            lines += _code("Fortran 2008", synopsis.in_fortran("mpi_f08", self.modern[function.stem]))
        return lines

    def remarks(self, function: Function) -> list[str]:
        """The paragraph that ends the description, if there is anything to say."""
        sentences = derived.timing(function)
        if len(function.forms()) > 1:
            sentences.append(f"{function.name}_c is the large-count form, for values beyond an int.")
        sentences += [f"{alias} is an older name for it." for alias in self.aliases(function)]
        return [" ".join(sentences)] if sentences else []

    def parameter(self, function: Function, parameter: Parameter) -> list[str]:
        meanings = self.prose[function.name].meanings
        meaning = parameter.direction == "out" and meanings.get(f"out {parameter.name}")
        if not (meaning := meaning or meanings.get(parameter.name)):
            raise self.fail(function, f"nothing says what {parameter.name} means")
        text = " ".join([f"{meaning}.", *derived.facts(function, parameter, self.constants)])
        tag = rf"\fI{parameter.name}\fP ({_DIRECTIONS[parameter.direction]})"
        return [".TP", tag, *self.text(function, text)]

    def parameters(self, function: Function) -> list[str]:
        lines = [line for parameter in function.parameters for line in self.parameter(function, parameter)]
        if any(procedure.has_ierror for procedure in self.classic.get(function.stem, [])):
            lines += [".TP", r"\fIierror\fP (out)", "In Fortran, the error code."]
        return [".SH PARAMETERS", *lines] if lines else []

    def errors(self, function: Function) -> list[str]:
        if function.result:
            return []
        prose = self.prose[function.name]
        if "tool" in function.marks:
            handling = "No error handler is called."
        else:
            handling = f"An error first goes to {prose.handler or derived.handler(function)}."
        causes: dict[str, list[str]] = {}
        for error, cause in prose.errors + derived.errors(function):
            causes.setdefault(error, []).append(cause)
        lines = self.text(function, f"The result is MPI_SUCCESS or an error code. {handling}")
        for error in sorted(causes):
            listed = [line for cause in causes[error] for line in [".br", *self.text(function, cause)]]
            lines += [".TP", *self.text(function, error), *listed[1:]]
        return [".SH ERRORS", *lines]

    def see_also(self, function: Function) -> list[str]:
        prose = self.prose[function.name]
        if unknown := set(prose.see) - self.pages.keys():
            raise self.fail(function, f"{min(unknown)} is not a function")
        mentioned = re.findall(r"MPIX?_\w+", " ".join(prose.paragraphs))
        related = {self.pages[name] for name in prose.see + mentioned if name in self.pages} - {function.name}
        return [*_references(["MPI", *sorted(related)]),
                ".PP", rf"\fIshare/doc/verbena/docs/{prose.manual}\fP in the installation."]

    def page(self, function: Function) -> str:
        prose = self.prose[function.name]
        if not prose.summary or not prose.paragraphs:
            raise self.fail(function, "the summary or the description is missing")
        names = [form.name for form in function.forms()] + self.aliases(function)
        opening = f"Use {function.name} to {prose.summary}. {prose.paragraphs[0]}"
        description = [opening, *prose.paragraphs[1:], *self.remarks(function)]
        return "\n".join([
            rf'.TH {function.name} 3 "" Verbena "Verbena Manual"', ".nh", ".ad l",
            ".SH NAME", rf"{', '.join(names)} \- {prose.summary}",
            ".SH SYNOPSIS", *self.synopsis(function),
            ".SH DESCRIPTION", *self.paragraphs(function, description),
            *self.parameters(function),
            *self.errors(function),
            ".SH SEE ALSO", *self.see_also(function), ""])

    def index(self) -> str:
        """Every function with its summary, by chapter."""
        lines = []
        for chapter in self.description.chapters:
            lines.append(f".SS {chapter.replace('_', '-').capitalize()}")
            for function in (each for each in self.functions if each.chapter == chapter):
                lines += [".TP", f".BR {function.name} (3)", self.prose[function.name].summary]
        return "\n".join(lines)
