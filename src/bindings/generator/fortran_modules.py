"""Writes mpif.h and the Fortran modules, from the templates in ../fortran."""

import re
import textwrap
from itertools import groupby
from pathlib import Path

from .abi import STANDARD_TYPES
from .c_text import GENERATED
from .constants import Group
from .fortran import Procedure, classic_procedures, modern_procedures, role
from .kinds import HANDLES, Attribute, Buffer, Callback, Handle, Integer, Kind, Opaque, Status, Text
from .model import Description, Parameter

_TYPES = {
    "int": "integer",
    "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
    "MPI_Count": "integer(MPI_COUNT_KIND)",
    "MPI_Offset": "integer(MPI_OFFSET_KIND)",
    "double": "double precision",
}

_OPAQUE_TYPES = {
    "state": _TYPES["MPI_Aint"],
    "int_state": "integer",
    "logical": "logical",
    "arguments": "character(*), dimension(*)",
    "commands": "character(*), dimension(*)",
    "argument_lists": "character(*), dimension(count, *)",
}

_HANDLE_TYPES = [Handle(name).c_type for name in HANDLES]


def _fold(line: str) -> list[str]:
    *continued, last = textwrap.wrap(line, 110, subsequent_indent=" " * 8, break_long_words=False)
    return [*(f"{part} &" for part in continued), last]


def _indent(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _scalar_type(procedure: Procedure, kind: Kind | None, c_pointer: bool = False) -> str:
    modern, large = procedure.modern, procedure.function.large
    match kind:
        case Integer(role="logical"):
            return "logical"
        case Handle():
            return f"type({kind.c_type})" if modern else "integer"
        case Status():
            return "type(MPI_Status)" if modern else "integer"
        case Buffer() if procedure.takes_descriptors:
            return "type(*), dimension(..)"
        case Text():
            return "character(*)"
        case Callback():
            return f"procedure({kind.name}{'_c' * (large and kind.has_large)})" if modern else "external"
        case Attribute():
            return _TYPES["int" if kind.narrow else "MPI_Aint"]
        case Opaque(role="pointer" | "attached") if modern or c_pointer:
            return "type(c_ptr)"
        case Opaque(role="pointer"):
            return _TYPES["MPI_Aint"]
        case Buffer() | Opaque(role="attached"):
            return "type(*), dimension(*)"
        case Opaque() if kind.role:
            return _OPAQUE_TYPES[kind.role]
    return _TYPES[STANDARD_TYPES.scalar_type(kind, large)]


def _declaration(procedure: Procedure, parameter: Parameter, c_pointer: bool) -> list[str]:
    kind, name = parameter.kind, parameter.name
    words = [_scalar_type(procedure, kind, c_pointer)]
    shape = ["3"] if role(parameter) == "range" else []
    shape += ["MPI_STATUS_SIZE"] if isinstance(kind, Status) and not procedure.modern else []
    shape += ["*"] if parameter.is_array and not isinstance(kind, Text) else []
    if procedure.modern and parameter.direction == "in" and not isinstance(kind, Callback):
        words.append("intent(in)")
    if isinstance(kind, Buffer) or procedure.is_written_later(parameter):
        # Unless it is a target, gfortran assumes that no later call, such as a wait, can touch it.
        words += ["target", "asynchronous"] if procedure.modern else ["target"]
    lines = [f"{', '.join(words)} :: {name}" + (f"({', '.join(shape)})" if shape else "")]
    is_unchecked = words[0] == "type(*), dimension(*)"
    return [f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}"] * is_unchecked + lines


def _names(procedure: Procedure) -> str:
    return ", ".join([each.name for each in procedure.parameters] + ["ierror"] * procedure.has_ierror)


def declarations(procedure: Procedure, c_pointer: bool = False) -> list[str]:
    lines = [line for each in procedure.parameters for line in _declaration(procedure, each, c_pointer)]
    ierror = "integer, optional, intent(out) :: ierror" if procedure.modern else "integer :: ierror"
    return lines + [ierror] * procedure.has_ierror


def _interface(procedure: Procedure, name: str, c_pointer: bool = False) -> list[str]:
    result = procedure.function.result
    sort = "function" if result else "subroutine"
    is_in_c = procedure.takes_descriptors and name.startswith("P") and not procedure.strings
    head = f"{sort} {name}({_names(procedure)})" + f" bind(C, name='{procedure.symbol}')" * is_in_c
    lines = ["import", *declarations(procedure, c_pointer)]
    lines += [f"{_scalar_type(procedure, result)} :: {name}"] if result else []
    return [*_fold(head), *_indent(lines), f"end {sort}"]


def _classic_interfaces(description: Description) -> list[str]:
    lines = []
    for prefix in ("", "P"):
        for procedure in classic_procedures(description):
            name = prefix + procedure.specific
            if procedure.has("pointer"):
                both = _interface(procedure, name) + _interface(procedure, f"{name}_cptr", c_pointer=True)
                lines += [f"interface {name}", *_indent(both), "end interface"]
            else:
                lines += ["interface", *_indent(_interface(procedure, name)), "end interface"]
    return lines


def _modern_interfaces(description: Description) -> list[str]:
    lines = []
    for prefix in ("", "P"):
        for generic, procedures in groupby(modern_procedures(description), lambda each: each.generic):
            specifics = [line for each in procedures for line in _interface(each, prefix + each.specific)]
            lines += [f"interface {prefix}{generic}", *_indent(specifics), "end interface"]
    return lines


def _forwarder(procedure: Procedure, name: str) -> list[str]:
    """Strings go to C as characters and a length, since older compilers describe them wrongly."""
    lengths = [f"{string}_length" for string in procedure.strings]
    inner = [line.replace("character(*)", "character, dimension(*)") for line in declarations(procedure)]
    inner += [f"integer(MPI_ADDRESS_KIND), value :: {length}" for length in lengths]
    symbol = procedure.symbol if name.startswith("P") else procedure.forwarded_symbol
    head = f"subroutine in_c({', '.join([_names(procedure), *lengths])}) bind(C, name='{symbol}')"
    passed = [_names(procedure), *(f"len({string}, MPI_ADDRESS_KIND)" for string in procedure.strings)]
    body = ["use verbena_types", *declarations(procedure), "interface"]
    body += [*_indent([*_fold(head), *_indent(["import", *inner]), "end subroutine"]), "end interface"]
    body += _fold(f"call in_c({', '.join(passed)})")
    return ["", *_fold(f"subroutine {name}({_names(procedure)})"), *_indent(body), "end subroutine"]


def _forwarders(description: Description) -> str:
    """A procedure that takes descriptors is a Fortran one, so that a profiler can replace it by another."""
    lines = [f"! The procedures of mpi_f08 that take buffers. {GENERATED}"]
    for procedure in modern_procedures(description):
        if procedure.takes_descriptors and procedure.function.is_written:
            for prefix in ("", "P") if procedure.strings else ("",):
                lines += _forwarder(procedure, prefix + procedure.specific)
    return "\n".join(lines) + "\n"


def _constants(constants: dict[str, Group], modern: bool) -> list[str]:
    lines = []
    for group in constants.values():
        for name, value in group.values.items():
            if name.startswith(("MPI_T_", "MPI_F_")):
                continue
            if group.c_type in _HANDLE_TYPES and modern:
                lines.append(f"type({group.c_type}), parameter :: {name} = {group.c_type}({value})")
            elif group.c_type in _HANDLE_TYPES or group.c_type in _TYPES:
                value -= name.startswith("MPI_MAX_")  # a Fortran string has no terminating NUL
                lines.append(f"{_TYPES.get(group.c_type, 'integer')},parameter :: {name}={value}")
    return lines


def _references(header: str) -> list[str]:
    """Declarations that use every constant of mpif.h, so that -Wextra reports none as unused. Each declares a
    further constant from one of the header's and the one before it, and the last is an array's bound. The
    header must be valid in both source forms, so no line may be continued."""
    declarations = " ".join(line for line in header.splitlines() if "parameter" in line)
    names = re.findall(r"(MPIX?_\w+) ?=", declarations)
    links = [f"MPI_R{number}" for number in range(len(names) + 1)]
    lines = [f"integer {', '.join(links[start:start + 5])}" for start in range(0, len(links), 5)]
    lines.append(f"parameter({links[0]}=0)")
    lines += [f"parameter({link}={last}*kind({name}))" for last, link, name in zip(links, links[1:], names)]
    return [*lines, f"integer VERBENA_AT({links[-1]}:16)"]


def _handle_types() -> dict[str, list[str]]:
    parts: dict[str, list[str]] = {"@handles@": [], "@comparisons@": []}
    for name in _HANDLE_TYPES:
        parts["@handles@"] += [f"type, bind(C) :: {name}", "  integer :: MPI_VAL", "end type"]
    for word, operator in (("same", "=="), ("other", "/=")):
        functions = {f"{word}_{name[4:].lower()}": name for name in _HANDLE_TYPES}
        parts["@handles@"] += [f"interface operator({operator})"]
        parts["@handles@"] += [*_indent(_fold(f"module procedure {', '.join(functions)}")), "end interface"]
        parts["@handles@"] += _fold(f"private :: {', '.join(functions)}")
        for function, name in functions.items():
            body = [f"type({name}), intent(in) :: a, b", f"{function} = a%MPI_VAL {operator} b%MPI_VAL"]
            head = f"elemental logical function {function}(a, b)"
            parts["@comparisons@"] += [head, *_indent(body), "end function"]
    return parts


def fortran_files(templates: Path, constants: dict[str, Group], description: Description) -> dict[str, str]:
    parts = {
        "@constants@": _constants(constants, modern=False),
        "@f08_constants@": _constants(constants, modern=True),
        "@interfaces@": _classic_interfaces(description),
        "@f08_interfaces@": _modern_interfaces(description),
        "@common@": (templates / "common.in").read_text().splitlines(),
        "@classic@": (templates / "classic.in").read_text().splitlines(),
        **_handle_types(),
    }

    def fill(name: str) -> str:
        lines = []
        for line in (templates / f"{name}.in").read_text().splitlines():
            margin = line.removesuffix(line.lstrip())
            lines += [margin + part for part in parts.get(line.strip(), [line.lstrip()])]
        return "\n".join(line.rstrip() for line in lines) + "\n"

    parts["@references@"] = _references(fill("mpif.h"))
    return {
        "include/mpif.h": fill("mpif.h"),
        "include/verbena_types.f90": fill("verbena_types.f90"),
        "generated/fortran/mpi.f90": fill("mpi.f90"),
        "generated/fortran/mpi_f08.f90": fill("mpi_f08.f90"),
        "generated/fortran/buffers.f90": _forwarders(description),
    }
