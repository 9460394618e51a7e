"""What an ABI's descriptor says, and the C types that follow from it."""

from dataclasses import dataclass

from .c_text import declare, pointer_to
from .kinds import Attribute, Buffer, Callback, Handle, Integer, Kind, Opaque, Status, Text
from .model import Function, Parameter
from .translations import Translation


@dataclass(frozen=True)
class Types:
    """How a function is declared in C. The defaults are those of the bodies, which use the standard ABI."""

    declared_in_mpi_h: bool = True
    handle_type: str = "{type}"
    file_handle_type: str = "{type}"
    status_type: str = "MPI_Status"
    large_partition_counts: bool = False

    def scalar_type(self, kind: Kind | None, large: bool = False) -> str:
        match kind:
            case Integer(role="partition_count") if self.large_partition_counts:
                return kind.large
            case Integer():
                return kind.large if large and kind.large else kind.plain
            case Handle():
                template = self.file_handle_type if kind.name == "file" else self.handle_type
                return template.format(type=kind.c_type)
            case Opaque():
                return kind.c_type
            case Status():
                return self.status_type
            case Callback() if not self.declared_in_mpi_h:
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
        # The standard declares a pointer that a function stores as void *, not void **.
        by_value = parameter.direction == "in" or (c_type == "void *" and not isinstance(kind, Handle))
        return declare(c_type if by_value else pointer_to(c_type), name)

    def prototype(self, function: Function, name: str) -> str:
        parameters = ", ".join(self.declaration(p, function.large) for p in function.parameters)
        return f"{self.scalar_type(function.result)} {name}({parameters or 'void'})"


STANDARD_TYPES = Types()


@dataclass(frozen=True)
class Abi:
    """One folder of ../abi. Its entries convert between its types and values and those of the bodies."""

    name: str
    types: Types
    translations: dict[str, Translation]  # by the name of the group of constants
    translates_constants: bool
    translates_addresses: bool
    translates_sentinels: bool
    exports_aliases: bool
    mpix_functions: str
    f08_buffers: str
    f08_names: str

    @property
    def translates_statuses(self) -> bool:
        return self.types.status_type != STANDARD_TYPES.status_type

    def is_also_mpix(self, function: Function) -> bool:
        return not function.large and function.stem in self.mpix_functions.split()

    def translates(self, kind: Integer) -> bool:
        return self.translates_constants and bool(kind.constants)
