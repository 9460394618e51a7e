"""What a page says that follows from the description alone: the values that a parameter may have, the errors
that its kind is checked for, and when the function may be called."""

from ..constants import Group
from ..kinds import Buffer, Callback, Handle, Integer, Status, Text
from ..model import Function, Parameter

# The groups of constants that hold every value of a parameter, and are short enough to list.
_LISTED = {"combiner", "comparison", "distribution", "lock_type", "order", "pvar_class", "safety", "scope",
           "source_order", "split_type", "thread_level", "topology", "typeclass", "verbosity", "whence"}

_HANDLE_ERRORS = {"datatype": "TYPE", "message": "REQUEST"}

_RULES = {
    "dest": ("RANK", "is not in the communicator"),
    "source": ("RANK", "is not in the communicator"),
    "root": ("ROOT", "is not in the communicator"),
    "tag": ("TAG", "is negative"),
    "any_tag": ("TAG", "is negative, and not MPI_ANY_TAG"),
}

# The bodies accept any value of these.
_UNCHECKED = {("Status_set_tag", "tag"), ("Abort", "comm")}


def listing(words: list[str], conjunction: str) -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else words[0]


def facts(function: Function, parameter: Parameter, constants: dict[str, Group]) -> list[str]:
    """Sentences that follow a parameter's meaning."""
    kind, length = parameter.kind, function.named(parameter.length)
    sentences = []
    if isinstance(kind, Text) and str(parameter.length).startswith("MAX_"):
        sentences.append(f"It needs room for MPI_{parameter.length} characters.")
    elif not isinstance(kind, Text) and length and length.direction == "in":
        sentences.append(f"The length of the array is `{length.name}`.")
    if isinstance(kind, Integer) and kind.constants in _LISTED:
        sentences.append(f"The values are {listing(list(constants[kind.constants].values), 'and')}.")
    if isinstance(kind, Integer) and not kind.plain:
        sentences.append("Only the large-count form has it.")
    if isinstance(kind, Status) and parameter.direction == "out":
        sentences.append(f"It may be MPI_STATUS{'ES' * parameter.is_array}_IGNORE.")
    if isinstance(kind, Handle) and parameter.direction == "free":
        sentences.append(f"It is set to MPI_{kind.name.upper()}_NULL.")
    elif isinstance(kind, Handle) and (parameter.nullable or kind.name == "info" and parameter.deferred):
        if parameter.direction != "out":
            sentences.append(f"{'Each' if parameter.is_array else 'It'} may be MPI_{kind.name.upper()}_NULL.")
    return sentences


def _null_pointer(parameter: Parameter) -> list[tuple[str, str]]:
    kind = parameter.kind
    if parameter.deferred or isinstance(kind, Buffer) or parameter.nullable and not isinstance(kind, Handle):
        return []
    if isinstance(kind, Status):
        return [] if parameter.direction == "out" else [("ARG", "is MPI_STATUS_IGNORE")]
    if isinstance(kind, Text):
        return [(kind.error, "is NULL")]
    if parameter.is_array:
        return [("ARG", "is NULL")] if str(parameter.length).islower() else []
    if parameter.direction == "in" and not isinstance(kind, Callback):
        return []
    is_request = parameter.is_handle("request") and parameter.direction != "out"
    return [("REQUEST" if is_request else "ARG", "is NULL")]


def _bad_value(parameter: Parameter) -> list[tuple[str, str]]:
    kind = parameter.kind
    if kind == Buffer(typed=True):
        return [("BUFFER", "is NULL but has data, or is MPI_IN_PLACE where that is not allowed")]
    if isinstance(kind, Handle) and parameter.direction != "out":
        fault = "holds a handle that is not valid" if parameter.is_array else "is not a valid handle"
        return [(_HANDLE_ERRORS.get(kind.name, kind.name.upper()),
                 fault + ", or is not committed" * kind.committed)]
    if isinstance(kind, Integer) and not parameter.is_written and not parameter.is_array:
        if kind.rule:
            return [_RULES[kind.rule]]
        if kind.least_zero:
            return [(kind.least_zero, "is negative")]
    return []


def errors(function: Function) -> list[tuple[str, str]]:
    """The class and the cause of each error that the kinds of its parameters are checked for."""
    if function.result or "tool" in function.marks:
        return []
    names: dict[tuple[str, str], list[str]] = {}
    for parameter in function.parameters:
        if (function.stem, parameter.name) not in _UNCHECKED:
            for fault in _bad_value(parameter) + _null_pointer(parameter):
                names.setdefault(fault, []).append(f"`{parameter.name}`")
    return [(f"MPI_ERR_{error}", f"{listing(faulty, 'or')} {fault}.")
            for (error, fault), faulty in names.items()]


def handler(function: Function) -> str:
    """Completes "An error goes to"."""
    if function.raise_on not in ("", "none"):
        return f"`{function.raise_on}`"
    has_object = not function.raise_on and "lockless" not in function.marks
    for parameter in function.parameters if has_object else ():
        if isinstance(parameter.kind, Handle) and parameter.direction != "out":
            if parameter.kind.has_error_handler:
                return f"the error handler of `{parameter.name}`"
            if parameter.kind.name in ("request", "message"):
                return ("the error handler of the operation's communicator, window or file, or else to "
                        "that of MPI_COMM_SELF")
    return "the error handler of MPI_COMM_SELF"


def timing(function: Function) -> list[str]:
    if function.marks & {"anytime", "lockless", "tool"} and function.stem not in ("Init", "Init_thread"):
        return ["It may be called before MPI_Init and after MPI_Finalize, by any thread."]
    return []
