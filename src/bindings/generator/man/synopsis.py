"""How a function is declared in each language, as lines of plain text."""

import re
from itertools import groupby

from ..abi import STANDARD_TYPES
from ..fortran import Procedure
from ..fortran_modules import declarations
from ..model import Function

# What fits a terminal of 80 columns, past the indent of a section.
_WIDTH = 70


def _fill(head: str, items: list[str], tail: str, continuation: str = "") -> list[str]:
    """A list with commas, folded between its items."""
    words = [f"{item}," for item in items[:-1]] + [items[-1] + tail if items else tail]
    lines = [head + words[0]]
    for word in words[1:]:
        if len(f"{lines[-1]} {word}{continuation}") <= _WIDTH:
            lines[-1] += f" {word}"
        else:
            lines[-1] += continuation
            lines.append(" " * 8 + word)
    return lines


def _declaration(text: str) -> list[str]:
    head, _, parameters = text.partition("(")
    return ["", *_fill(f"{head}(", re.split(r",\s+", parameters.removesuffix(")")), ");")]


def in_c(function: Function, header: str) -> list[str]:
    """Its prototypes, and the types of its callbacks as the text of mpi.h has them."""
    prototypes = [STANDARD_TYPES.prototype(form, form.name) for form in function.forms()]
    callbacks = dict.fromkeys(re.findall(r"(MPI_\w+_function\w*) \*", " ".join(prototypes)))
    types = [text for name in callbacks for text in re.findall(rf"typedef \w+ {name}\([^;]*", header)]
    return ["#include <mpi.h>", *(line for text in prototypes + types for line in _declaration(text))]


def _procedure(procedure: Procedure) -> list[str]:
    result = procedure.function.result
    head = "subroutine"
    if result:
        is_real = STANDARD_TYPES.scalar_type(result) == "double"
        head = "double precision function" if is_real else "integer(MPI_ADDRESS_KIND) function"
    names = [parameter.name for parameter in procedure.parameters] + ["ierror"] * procedure.has_ierror
    name = procedure.generic if procedure.modern else procedure.specific
    lines = _fill(f"{head} {name}(", names, ")", " &")
    declared = [line.split(" :: ") for line in declarations(procedure) if not line.startswith("!")]
    for attributes, alike in groupby(declared, lambda parts: parts[0]):
        lines += _fill(f"  {attributes} :: ", [entity for _, entity in alike], "", " &")
    return lines


def in_fortran(module: str, procedures: list[Procedure]) -> list[str]:
    return [f"use {module}", *(line for procedure in procedures for line in ["", *_procedure(procedure)])]
