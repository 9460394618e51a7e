"""The hand-written functions that the entries call, and mpi/bodies.h, which declares them."""

from dataclasses import dataclass

from .abi import STANDARD_TYPES
from .c_text import GENERATED, declare
from .kinds import HANDLES, Attribute, Callback, Handle, Integer, Opaque
from .model import Description, Function, Parameter
from .source import DescriptionError


def _declaration(parameter: Parameter) -> str:
    kind, name = parameter.kind, parameter.name
    match kind:
        case Handle():
            by_address = parameter.is_array or parameter.direction in ("out", "inout")
            return f"struct vb_{kind.name} {'**' if by_address else '*'}{name}"
        case Integer() if parameter.is_array and kind.plain and kind.large:
            return f"struct vb_integers {name}"
        case Integer() if kind.large and not parameter.is_array:
            return declare("MPI_Count *" if parameter.is_written else "MPI_Count", name)
        case Callback():
            return f"struct vb_callback {name}"
        case Attribute() if parameter.is_written:
            return f"const struct vb_attribute_value **{name}"
        case Attribute():
            return f"struct vb_attribute_value {name}"
    return STANDARD_TYPES.declaration(parameter, large=True)


def _passed(function: Function) -> list[Parameter]:
    return [p for p in function.parameters if not (isinstance(p.kind, Opaque) and p.kind.c_type == "...")]


def _owner(function: Function) -> Parameter | None:
    """The object that a body for several kinds of object works on."""
    first = function.parameters[0] if function.parameters else None
    return first if first and function.subject and first.is_handle(function.subject.name) else None


@dataclass(frozen=True)
class Body:
    """One body may serve several functions. It has the parameters of the one that has most, its `model`."""

    model: Function

    @property
    def name(self) -> str:
        return f"vb_mpi_{self.model.body}"

    @property
    def instrumented(self) -> str:
        """The generated function that runs it between the hooks of src/mpi/instrument."""
        return f"vb_instrumented_{self.model.body}"

    def prototype(self) -> str:
        result = STANDARD_TYPES.scalar_type(self.model.result) if self.model.result else "vb_status"
        return f"{result} {self.name}({self.parameters()});"

    def parameters(self) -> str:
        parameters = [f"enum vb_{self.model.mode.family}_mode mode"] if self.model.mode else []
        parameters += ["bool large"] if "tells_form" in self.model.marks else []
        owner = _owner(self.model)
        if self.model.subject:
            parameters.append("struct vb_object *owner" if owner else "enum vb_kind kind")
        parameters += [_declaration(parameter) for parameter in _passed(self.model) if parameter != owner]
        return ", ".join(parameters) or "void"

    def call(self, function: Function, arguments: dict[str, str], name: str = "") -> str:
        """A function with fewer parameters than the model passes them by name, and zero for the others."""
        passed = [function.mode.constant] if function.mode else []
        passed += [str(function.large).lower()] if "tells_form" in self.model.marks else []
        owner = _owner(function)
        if function.subject:
            passed.append(f"(struct vb_object *){arguments[owner.name]}" if owner else function.subject.pool)
        if len(function.parameters) == len(self.model.parameters):
            passed += [arguments[parameter.name] for parameter in _passed(function) if parameter != owner]
        else:
            for parameter in _passed(self.model):
                absent = "NULL" if "*" in _declaration(parameter) else "0"
                passed.append(arguments.get(parameter.name, absent))
        return f"{name or self.name}({', '.join(passed)})"


def find_bodies(description: Description) -> dict[str, Body]:
    functions = [function for function in description.functions if "cast" not in function.marks]
    bodies: dict[str, Body] = {}
    for function in functions:
        known = bodies.get(function.body)
        if not known or len(function.parameters) > len(known.model.parameters):
            bodies[function.body] = Body(function)
    for function in functions:
        model = bodies[function.body].model
        unknown = [parameter.name for parameter in function.parameters if not model.named(parameter.name)]
        if unknown and len(function.parameters) < len(model.parameters):
            raise DescriptionError(f"{function.place}: the body, from {model.name}, has no '{unknown[0]}'")
    return bodies


def bodies_h(description: Description, bodies: dict[str, Body]) -> str:
    lines = [f"/* The bodies of the MPI functions. {GENERATED} */", "#pragma once", ""]
    headers = [*description.mode_headers.values(), "mpi/object/integers.h", "mpi/object/language.h"]
    lines += [f'#include "{header}"' for header in headers] + [""]
    lines += [f"struct vb_{name};" for name in HANDLES] + [""]
    for family, modes in description.modes.items():
        if family not in description.mode_headers:
            lines.append(f"enum vb_{family}_mode {{ {', '.join(mode.constant for mode in modes)} }};")
    for chapter in description.chapters:
        lines += ["", f"/* {chapter} */"]
        lines += [body.prototype() for body in bodies.values() if body.model.chapter == chapter]
    lines += ["", "/* The same, instrumented. */"]
    lines += [f"vb_status {body.instrumented}({body.parameters()});"
              for body in bodies.values() if body.model.is_recorded]
    return "\n".join(lines) + "\n"
