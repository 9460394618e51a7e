"""Writes the C functions that Fortran programs call. Each converts its arguments and calls the C binding."""

import re

from .abi import Abi
from .c_text import GENERATED, define
from .fortran import Procedure, classic_procedures, modern_procedures, role
from .fortran_marshalling import FortranCall, Marshalled
from .kinds import Buffer
from .model import Description


def _arguments(call: FortranCall, marshalled: dict[str, Marshalled]) -> str:
    function = call.procedure.function
    arguments = {p.name: "0" for p in function.parameters if role(p) != "varargs"}
    arguments |= {name: code.argument for name, code in marshalled.items()}
    for buffer in (p for p in function.parameters if isinstance(p.kind, Buffer)):
        if any(f"{buffer.name}_layout" in line for line in marshalled[buffer.name].before):
            count, datatype = function.layout(buffer)
            arguments[count.name] = f"{buffer.name}_layout.count"
            arguments[datatype.name] = f"{buffer.name}_layout.type"
    return ", ".join(arguments.values())


def _wrapper(abi: Abi, procedure: Procedure) -> str:
    call, function = FortranCall(abi, procedure), procedure.function
    marshalled = {parameter.name: call.marshal(parameter) for parameter in procedure.parameters}
    before = [line for code in marshalled.values() for line in code.before]
    after = [line for code in marshalled.values() for line in code.after]
    entry, prototypes = function.fortran_entry, [function.fortran_entry]
    if not function.depends_on_language:
        entry = f"(pmpi_site ? P{function.name} : {function.name})"
        prototypes.append(function.name)
    if function.is_recorded:
        depth = int(procedure.takes_descriptors and abi.f08_buffers == "cfi")
        entry = f"(VB_NOTE_SITE(pmpi_site, {depth}), {entry})"
    result = f"{entry}({_arguments(call, marshalled)})"
    if any("&call" in line for line in before):
        before[:0] = ["struct vb_fortran_call call;", "vb_call_begin(&call);"]
        result = f'vb_unlikely(call.failure) ? vb_call_raise(&call, "{function.name}") : {result}'
        request = call.first("request", "out")
        if request and procedure.takes_descriptors:
            after.append(f"code = vb_call_attach_copies(&call, code, *{request.name});")
        after.append("vb_call_end(&call);")
    if procedure.has_ierror:
        statements = [*before, f"int code = {result};", *after, "if (ierror) *ierror = code;"]
    else:
        statements = [f"return {result};" if function.result else f"{result};"]
    parameters = [code.declaration for code in marshalled.values()] + ["int *ierror"] * procedure.has_ierror
    parameters += [f"size_t {code.hidden}" for code in marshalled.values() if code.hidden]
    returned = abi.types.scalar_type(function.result) if function.result else "void"
    signature = f"({', '.join(parameters) or 'void'})"
    names = ", ".join(re.findall(r"(\w+)(?:\[\w*\])*$", parameter)[0] for parameter in parameters)
    take = "VB_UNUSED const void *pmpi_site = vb_take_pmpi_site();"
    passed_on = f"{'return ' * bool(function.result)}{procedure.profiled_symbol}({names});"
    return "".join([
        *(f"{abi.types.prototype(function, name)};\n" for name in prototypes),
        define(f"static VB_NOINLINE {returned} {procedure.profiled_symbol}{signature}", [take, *statements]),
        define(f"VB_EXPORT {returned} {procedure.symbol}{signature}", ["VB_SET_PMPI_SITE();", passed_on]),
    ])


def _spellings(procedure: Procedure, name: str) -> str:
    return f"VB_SPELLINGS({name.lower()}, {name.upper()}, {procedure.profiled_symbol}, {procedure.symbol});\n"


def _classic(abi: Abi, procedure: Procedure) -> str:
    names = [procedure.specific] + [f"{procedure.specific}_cptr"] * procedure.has("pointer")
    names += [f"MPIX_{procedure.function.stem}"] * abi.is_also_mpix(procedure.function)
    return _wrapper(abi, procedure) + "".join(_spellings(procedure, name) for name in names)


def _forwarder_spellings(procedure: Procedure, name: str) -> str:
    """The names that -fno-underscoring and -fsecond-underscore give to a procedure of buffers.f90. An alias
    must be in the same object as its target, so these belong to a function that calls the procedure."""
    addresses = [f"{each.name}_" for each in procedure.parameters] + ["ierror"] * procedure.has_ierror
    lengths = [f"{string}_length" for string in procedure.strings]
    parameters = ", ".join([f"void *{each}" for each in addresses] + [f"size_t {each}" for each in lengths])
    caller = define(f"static void call_{name}({parameters})", [f"{name}_({', '.join(addresses + lengths)});"])
    names = f"VB_NAME({name}, call_{name});\nVB_NAME({name}__, call_{name});\n"
    return f"void {name}_({parameters});\n{caller}{names}"


def _modern(abi: Abi, procedure: Procedure, classic: Procedure) -> str:
    name = procedure.specific.lower()
    if procedure.takes_descriptors:
        forwarders = [name, f"p{name}"] if procedure.strings else [name]
        spellings = (_forwarder_spellings(procedure, each) for each in forwarders)
        exported = f"VB_NAME({procedure.forwarded_symbol}, {procedure.profiled_symbol});\n"
        return _wrapper(abi, procedure) + exported + "".join(spellings)
    if procedure.function == classic.function and not procedure.has("attached"):
        return f"VB_NAMES(p{name}, {classic.symbol});\nVB_NAMES({name}, {classic.profiled_symbol});\n"
    return _wrapper(abi, procedure) + _spellings(procedure, name)


def _other_modern(abi: Abi, procedure: Procedure, classic: Procedure) -> str:
    """A procedure of another library's mpi_f08, under the names that its descriptor lists. Where that module
    passes a buffer as its address, it has no large forms, and its procedures take the classic arguments."""
    function, by_address = procedure.function, abi.f08_buffers == "address"
    if by_address and function.large:
        return ""
    is_classic = by_address or (function == classic.function and not procedure.takes_descriptors)
    target = classic if is_classic and not procedure.has("attached") else procedure
    parts = {"c": "_c" * function.large, "large": "_large" * function.large,
             "ts": "ts" * procedure.takes_descriptors}
    names = set(abi.f08_names.format(stem=function.stem.lower(), **parts).split())
    as_mpix = {name.replace("mpi", "mpix", 1) for name in names}
    names = as_mpix if "extension" in function.marks else names
    names |= as_mpix if abi.is_also_mpix(function) else set()
    aliases = (f"VB_NAME({name}, {target.symbol if name.startswith('p') else target.profiled_symbol});\n"
               for name in sorted(names - {target.symbol}))
    return (_wrapper(abi, target) if target.modern else "") + "".join(aliases)


def wrappers_c(abi: Abi, description: Description, chapter: str) -> str:
    parts = [f'/* Fortran entry points. {GENERATED} */\n#include "bindings/fortran/wrapper.h"\n']
    classic = {p.function.stem: p for p in classic_procedures(description, chapter) if p.function.is_written}
    parts += [_classic(abi, procedure) for procedure in classic.values()]
    write = _modern if abi.f08_buffers == "cfi" else _other_modern
    modern = [write(abi, procedure, classic[procedure.function.stem])
              for procedure in modern_procedures(description, chapter) if procedure.function.is_written]
    if abi.f08_buffers != "address":
        modern = ['#if VB_HAS_SECTIONS\n#include "bindings/fortran/section.h"\n', *modern, "#endif\n"]
    return "\n".join(parts + modern)
