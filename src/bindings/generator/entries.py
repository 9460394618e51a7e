"""Writes the C entry points: each checks its arguments, calls the body and reports a failure."""

from dataclasses import dataclass

from .abi import Abi
from .bodies import Body
from .c_text import GENERATED, define
from .kinds import Buffer, Handle, Integer
from .marshalling import Call, Check
from .model import Description, Function, Parameter

# Only the exported function can tell where the program has called it.
_NOTE_SITE = "vb_caller.site = __builtin_return_address(0)"


def _raise_on(function: Function) -> Parameter | None:
    """The parameter whose error handler is called if this call fails."""
    if function.raise_on:
        return function.named(function.raise_on)
    for parameter in function.parameters:
        if isinstance(parameter.kind, Handle) and parameter.kind.has_error_handler:
            if parameter.direction != "out":
                return parameter
    return None


def _stage(parameter: Parameter) -> int:
    """The order of marshalling. A check may use earlier arguments: that of a rank needs the communicator."""
    if isinstance(parameter.kind, Buffer):
        return 3
    if parameter.is_array:
        return 4
    return 1 if isinstance(parameter.kind, Handle) else 2 if isinstance(parameter.kind, Integer) else 5


def _lock(function: Function) -> str:
    """The lock of an entry that takes one. A communicator's is known once its arguments are marshalled."""
    worker = "comm_->worker" if "on_comm" in function.marks else "vb_default_worker()"
    return f"&{worker}->lock"


@dataclass(frozen=True)
class _Locking:
    """The statements before an entry marshals its arguments, before it calls the body, and at its end. In
    `fail`, which raises an error, {0} stands for the object whose handler applies and {1} for the status."""

    first: list[str]
    before_body: list[str]
    last: list[str]
    fail: str = "vb_fail_call({0}, {1})"


def _locking(function: Function) -> _Locking:
    name = f'"{function.name}"'
    enter = f"vb_lock_acquire({_lock(function)}, {name});"
    running = f"if (vb_unlikely(!vb_runtime.users)) return vb_fail_inactive({name});"
    fail_outside = f"vb_fail_named({name}, {{0}}, {{1}})"
    if "lockless" in function.marks:
        return _Locking([], [], [], f"vb_fail_named({name}, NULL, {{1}})")
    if "tool" in function.marks:
        return _Locking([enter], [], ["vb_leave();"], "vb_fail_tool({1})")
    if "anytime" in function.marks:
        return _Locking([enter], [], ["vb_leave();"])
    if "query" in function.marks:
        return _Locking([running], [], [], fail_outside)
    if "on_comm" in function.marks:
        return _Locking([running], [enter], ["vb_leave();"], fail_outside)
    if "on_requests" in function.marks:
        return _Locking([running, f"vb_caller.call = {name};"], [], ["vb_leave_if_inside();"])
    return _Locking([enter, running], [], ["vb_leave();"])


def _makes_request(function: Function) -> bool:
    return any(parameter.is_handle("request") for parameter in function.parameters)


def _try_shortcut(function: Function, body: Body, arguments: dict[str, str], results: list[str],
                  fallback: str) -> list[str]:
    """The end of a hot entry, which holds the lock by its bias."""
    shortcut, leave = body.call(function, arguments, f"{body.name}_shortcut"), "vb_lock_release_biased()"
    record = f"vb_history_record({function.constant});"
    if _makes_request(function):
        return [f"if (vb_unlikely(!{shortcut})) return {leave}, {fallback};", record,
                "const vb_status outcome = VB_OK;", *results, f"return {leave}, MPI_SUCCESS;"]
    return [record, f"if (vb_likely({shortcut})) return {leave}, MPI_SUCCESS;",
            f"return {body.call(function, arguments, f'{body.name}_from_{function.name}')};"]


def _statements(call: Call, body: Body, fallback: str = "") -> list[str]:
    """The statements of an entry. A hot entry has a `fallback`, which is a call of the general entry. It
    makes that call if a check fails, or the lock is not biased towards its thread."""
    function = call.function
    locking = _locking(function)
    record = [f"vb_history_record({function.constant});"] * function.is_recorded
    lines, fail = [] if fallback else [*record, *locking.first], locking.fail
    if "first_done" in function.marks:
        lines += ["const int skipped = vb_skip_to_first_done(&count, array_of_requests);",
                  "array_of_requests += skipped;"]
    raise_on, where = _raise_on(function), "NULL"
    order = sorted(function.parameters, key=lambda parameter: (parameter != raise_on, _stage(parameter)))
    marshalled = {parameter.name: call.marshal(parameter) for parameter in order}
    for parameter in order:
        for step in marshalled[parameter.name].before:
            if isinstance(step, Check):
                refusal = fallback or fail.format(where, step.failure)
                lines.append(f"if (vb_unlikely(!({step.condition}))) return {refusal};")
            else:
                lines.append(step)
        if parameter == raise_on:
            where = f"{parameter.name}_"
    arguments = {name: code.argument for name, code in marshalled.items()}
    results = [line for code in marshalled.values() for line in code.after]
    if "first_done" in function.marks:
        results.append("*index += skipped;")
    if not fallback:
        lines += locking.before_body
    else:
        lines.append(f"if (!vb_lock_try_hot({_lock(function)})) return {fallback};")
        if "shortcut" in function.marks:
            return [*lines, *_try_shortcut(function, body, arguments, results, fallback)]
        lines += [*record, f'vb_caller.call = "{function.name}";']
    lines += [line for code in marshalled.values() for line in code.retain]
    outcome = body.call(function, arguments)
    if function.is_recorded and not fallback:
        steps = [_NOTE_SITE] * ("hot" not in function.marks)
        steps.append(body.call(function, arguments, body.instrumented))
        outcome = f"vb_unlikely(vb_instrumented) ? ({', '.join(steps)}) : {outcome}"
    lines.append(f"vb_status outcome = {outcome};")
    lines += results
    releases = [line for code in marshalled.values() for line in code.release]
    if releases:
        failure = [f"vb_error_set_default_object((struct vb_object *){where});", *releases,
                   f"return {fail.format('NULL', 'outcome')};"]
        lines.append(f"if (vb_unlikely(outcome)) {{ {' '.join(failure)} }}")
    else:
        lines.append(f"if (vb_unlikely(outcome)) return {fail.format(where, 'outcome')};")
    lines += [line for code in marshalled.values() for line in code.on_success]
    return [*lines, *releases, *locking.last, "return MPI_SUCCESS;"]


def _past_shortcut(function: Function, body: Body) -> str:
    """The function that a hot entry calls if its shortcut does not apply. It takes the body's arguments."""
    call = body.call(function, {parameter.name: parameter.name for parameter in function.parameters})
    raise_on = _raise_on(function)
    name = f'"{function.name}"'
    return define(f"static VB_NOINLINE int {body.name}_from_{function.name}({body.parameters()})", [
        f"vb_caller.call = {name};",
        f"vb_status outcome = {call};",
        f"if (vb_unlikely(outcome)) return vb_fail_call({raise_on.name if raise_on else 'NULL'}, outcome);",
        "vb_leave();",
        "return MPI_SUCCESS;",
    ]) + "\n"


def _cast(abi: Abi, function: Function) -> str:
    """A handle's integer is the one that Fortran has for it."""
    given, result = function.parameters[0], function.result
    if isinstance(result, Handle):
        return f"return ({abi.types.scalar_type(result)})vb_handle_from_fortran({result.pool}, {given.name});"
    assert isinstance(given.kind, Handle)
    return f"return vb_handle_to_fortran({given.kind.pool}, (intptr_t){given.name});"


def _entry(abi: Abi, function: Function, bodies: dict[str, Body]) -> str:
    names = [parameter.name for parameter in function.parameters]
    helper = ""
    if "cast" in function.marks:
        statements = [_cast(abi, function)]
    elif function.result:
        statements = [f"return {bodies[function.body].call(function, dict(zip(names, names)))};"]
    elif "hot" in function.marks:
        general = f"general_{function.name}"
        head = f"static VB_NOINLINE {abi.types.prototype(function, general)}"
        helper = define(head, _statements(Call(abi, function), bodies[function.body])) + "\n"
        if "shortcut" in function.marks and not _makes_request(function):
            helper += _past_shortcut(function, bodies[function.body])
        fallback = f"({_NOTE_SITE}, {general}({', '.join(names)}))"
        statements = _statements(Call(abi, function, hot=True), bodies[function.body], fallback)
    else:
        statements = _statements(Call(abi, function), bodies[function.body])
    entry = _export(abi, function, f"P{function.name}", statements)
    return f"{helper}{entry}VB_PROFILED({function.name});\n"


def _export(abi: Abi, function: Function, name: str, statements: list[str]) -> str:
    prototype = abi.types.prototype(function, name)
    is_in_header = abi.types.declared_in_mpi_h and name.startswith("PMPI")
    return ("" if is_in_header else f"{prototype};\n") + define(f"VB_EXPORT {prototype}", statements)


def entries_c(abi: Abi, description: Description, chapter: str, bodies: dict[str, Body]) -> str:
    parts = [f'/* Entry points. {GENERATED} */\n#include "bindings/entry.h"\n']
    for function in description.forms(chapter):
        if not function.is_written:
            continue
        parts.append(_entry(abi, function, bodies))
        if function.depends_on_language:
            statements = _statements(Call(abi, function, from_fortran=True), bodies[function.body])
            parts.append(_export(abi, function, function.fortran_entry, statements))
        if abi.exports_aliases:
            aliases = [alias for alias, name in description.aliases.items() if name == function.name]
            parts += [f"VB_ALIAS({alias}, {function.name});\n" for alias in aliases]
        if abi.is_also_mpix(function):
            parts.append(f"VB_ALIAS(MPIX_{function.stem}, {function.name});\n")
    return "\n".join(parts)
