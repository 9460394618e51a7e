"""Writes the instrumented bodies, which describe a call to src/mpi/instrument and run the body in between."""

import re

from .bodies import Body
from .c_text import GENERATED, define
from .kinds import Buffer, Handle
from .model import Function, Parameter

# The members of struct vb_mpi_call that are a copy of an input, by that parameter's name.
_MEMBERS = {"dest": "dest", "source": "source", "tag": "tag", "sendtag": "tag", "target_rank": "dest"}
_WINDOW_MEMBERS = {"rank": "dest", "op": "op", "group": "group"}

# In the other chapters a call may wait for a file system, a launcher or another job.
_WAITS_ONLY_FOR_RANKS = ("collective", "communicator", "fault_tolerance", "one_sided", "point_to_point",
                         "topology")


def _buffers(function: Function) -> dict[str, str]:
    """The memory that the call reads and writes, as an address, a count and a datatype."""
    if function.named("base") and function.named("size"):
        return {"output": "base, size, &vb_byte_type"}
    buffers: dict[str, str] = {}
    for parameter in function.parameters:
        if parameter.kind == Buffer(typed=True):
            count, datatype = (part.name for part in function.layout(parameter))
            count = f"partitions * {count}" if function.named("partitions") else count
        elif isinstance(parameter.kind, Buffer) and function.named("target_rank"):
            count, datatype = "1", "datatype"
        else:
            continue
        for member in {"in": ["input"], "out": ["output"], "inout": ["input", "output"]}[parameter.direction]:
            buffers.setdefault(member, f"{parameter.name}, {count}, {datatype}")
    return buffers


def _traits(function: Function) -> str:
    is_point_to_point = function.chapter == "point_to_point" and not function.named("partitions")
    conditions = {
        "SENDS": is_point_to_point and "input" in _buffers(function),
        "RECEIVES": is_point_to_point and "output" in _buffers(function),
        "COLLECTIVE": function.chapter == "collective",
        "ONE_SIDED": bool(function.named("target_rank")),
        "PARTITIONED": bool(function.named("partitions")),
        "PERSISTENT": function.chapter == "point_to_point" and function.stem.endswith("_init"),
        "POLLS": "polls" in function.marks,
        "WAITS_ONLY_FOR_RANKS": function.chapter in _WAITS_ONLY_FOR_RANKS or function.stem == "Finalize",
        "ANYTIME": "anytime" in function.marks,
        "HAS_SHORTCUT": "shortcut" in function.marks,
        "LOCKLESS": "query" in function.marks,
    }
    traits = [f"VB_CALL_{name}" for name, holds in conditions.items() if holds]
    traits += ["(mode == VB_COLL_PERSISTENT ? VB_CALL_PERSISTENT : 0)"] * conditions["COLLECTIVE"]
    return " | ".join(traits) or "0"


def _handle(function: Function, parameter: Parameter, kind: Handle) -> list[str]:
    name = parameter.name
    if parameter.direction == "out":
        member = "request" if kind.name == "request" else "object"
        return [] if parameter.is_array else [f"call.made_{member} = (void *){name};"]
    if kind.name == "request":
        array = name if parameter.is_array or parameter.direction == "inout" else f"&{name}"
        return [f"call.requests = {array};", f"call.request_count = {parameter.length or 1};"]
    is_first = parameter == function.find(lambda other: other.is_handle(kind.name))
    is_named = kind.name in ("comm", "file", "win") and not function.subject
    return [f"call.{kind.name} = {name};"] if is_named and is_first else []


def _description(function: Function) -> list[str]:
    members = _MEMBERS if function.chapter in ("point_to_point", "one_sided") else {}
    members = members | _WINDOW_MEMBERS if function.chapter == "one_sided" else members
    lines = []
    for parameter in function.parameters:
        if parameter.direction == "in" and parameter.name in members:
            lines.append(f"call.{members[parameter.name]} = {parameter.name};")
        elif isinstance(parameter.kind, Handle):
            lines += _handle(function, parameter, parameter.kind)
    if function.chapter != "collective":
        lines += [f"call.{member} = vb_buffer_if_valid({it});" for member, it in _buffers(function).items()]
    if function.named("target_rank"):
        layout = "target_count, target_datatype" if function.named("target_count") else "1, datatype"
        lines += ["call.displacement = target_disp;", f"call.target = vb_host_buffer(NULL, {layout});"]
    if "RECEIVES" in _traits(function) and function.named("status"):
        lines += ["MPI_Status ignored;", "call.status = status = status ? status : &ignored;"]
    return lines


def _instrumented(body: Body) -> str:
    parameters = body.parameters()
    names = ", ".join(re.findall(r"(\w+)(?:\[\w*\])*(?:,|$)", parameters)) if parameters != "void" else ""
    shortcut = f"if ({body.name}_shortcut({names})) return vb_mpi_call_end_shortcut(&call);"
    return define(f"vb_status {body.instrumented}({parameters})", [
        "struct vb_mpi_call call;",
        f"vb_mpi_call_init(&call, {_traits(body.model)});",
        *_description(body.model),
        "vb_mpi_call_begin(&call);",
        *([shortcut, "vb_mpi_call_start_timing(&call);"] if "shortcut" in body.model.marks else []),
        f"return vb_mpi_call_end(&call, {body.name}({names}));",
    ])


def instrumented_c(bodies: dict[str, Body]) -> str:
    headers = ["mpi/bodies.h", "mpi/instrument/call.h", "mpi/shortcuts.h"]
    head = f"/* {GENERATED} */\n" + "".join(f'#include "{header}"\n' for header in headers)
    wanted = (body for body in bodies.values() if body.model.is_recorded and body.model.is_written)
    return "\n".join([head, *map(_instrumented, wanted)])
