"""How a function looks to a C program, in one of the binary interfaces."""

from dataclasses import dataclass

from .constants import Group
from .kinds import Attribute, Buffer, Callback, Handle, Integer, Kind, Opaque, Status, Text
from .model import Function, Parameter

GENERATED = "Generated from the description in src/bindings/api."


def declare(c_type: str, name: str) -> str:
    return f"{c_type}{name}" if c_type.endswith("*") else f"{c_type} {name}"


def define(head: str, statements: list[str]) -> str:
    return "\n".join([head, "{", *(f"    {line}" for line in statements), "}", ""])


def pointer_to(c_type: str) -> str:
    return declare(c_type, "*")


@dataclass(frozen=True)
class Abi:
    """The standard ABI, which is the library's own, or a foreign one, which the entries translate."""

    name: str
    constants: dict[str, Group]
    foreign: bool = False

    def scalar_type(self, kind: Kind | None, large: bool = False) -> str:
        match kind:
            case Integer(role="partition_count") if self.foreign:
                return kind.large
            case Integer():
                return kind.large if large and kind.large else kind.plain
            case Handle() if self.foreign:
                return "intptr_t" if kind.name == "file" else "int"
            case Handle() | Opaque():
                return kind.c_type
            case Status():
                return "vb_user_status" if self.foreign else "MPI_Status"
            case Callback() if self.foreign:
                return "vb_user_function *"
            case Callback():
                return f"{kind.name}_c *" if large and kind.has_large else f"{kind.name} *"
            case Text():
                return "char"
            case Buffer():
                return "void"
            case Attribute():
                return "void *"
        return "int"

    def declaration(self, parameter: Parameter, large: bool) -> str:
        kind, name = parameter.kind, parameter.name
        c_type = self.scalar_type(kind, large)
        constant = "const " if parameter.direction == "in" else ""
        if c_type == "...":
            return c_type
        if isinstance(kind, (Buffer, Status, Text)):
            return f"{constant}{c_type} *{name}"
        if isinstance(kind, Integer) and kind.role == "range":
            return f"{c_type} {name}[][3]"
        if parameter.is_array:
            return f"{constant}{c_type} *{name}"
        by_value = parameter.direction == "in" or c_type == "void *"
        return declare(c_type if by_value else pointer_to(c_type), name)

    def prototype(self, function: Function, name: str) -> str:
        parameters = ", ".join(self.declaration(p, function.large) for p in function.parameters)
        return f"{self.scalar_type(function.result)} {name}({parameters or 'void'})"

    def translates(self, kind: Kind) -> bool:
        return self.foreign and isinstance(kind, Integer) and bool(kind.constants)


STANDARD_TYPES = Abi("standard", {})
