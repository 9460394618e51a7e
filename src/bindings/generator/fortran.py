"""Which Fortran procedures there are, and their names."""

from dataclasses import dataclass

from .kinds import Attribute, Buffer, Callback, Integer, Opaque, Text
from .model import Description, Function, Parameter


def role(parameter: Parameter) -> str:
    return parameter.kind.role if isinstance(parameter.kind, (Integer, Opaque)) else ""


@dataclass(frozen=True)
class Procedure:
    """A function as mpif.h and the module mpi have it or, if `modern`, as mpi_f08 does."""

    function: Function
    modern: bool = False

    @property
    def parameters(self) -> list[Parameter]:
        return [each for each in self.function.parameters if role(each) not in ("c_only", "varargs")]

    @property
    def strings(self) -> list[str]:
        return [parameter.name for parameter in self.parameters if isinstance(parameter.kind, Text)]

    @property
    def has_ierror(self) -> bool:
        return not self.function.result and not self.has("varargs")

    @property
    def takes_descriptors(self) -> bool:
        return self.modern and any(isinstance(parameter.kind, Buffer) for parameter in self.parameters)

    @property
    def specific(self) -> str:
        if not self.modern:
            return self.function.plain_name
        return self.function.name + ("_f08ts" if self.takes_descriptors else "_f08")

    @property
    def generic(self) -> str:
        """A large form shares the plain one's name, unless no argument could tell them apart."""
        widened = any(
            isinstance(kind, Integer) and kind.large and kind.plain in ("int", "")
            for kind in (parameter.kind for parameter in self.parameters)
        )
        return self.function.plain_name if widened else self.function.name

    @property
    def symbol(self) -> str:
        """The C function that serves its PMPI_ name."""
        return f"verbena_{self.specific}" if self.takes_descriptors else f"p{self.specific.lower()}_"

    @property
    def profiled_symbol(self) -> str:
        """The static one that serves its MPI_ name, and calls the C function of that name."""
        return f"profiled_{self.specific}"

    @property
    def forwarded_symbol(self) -> str:
        """The name under which buffers.f90 calls that."""
        return f"verbena_{self.profiled_symbol}"

    def is_written_later(self, parameter: Parameter) -> bool:
        """Whether this integer gets its result when the call's request completes."""
        starts = any(each.is_handle("request") and each.direction == "out" for each in self.parameters)
        return starts and isinstance(parameter.kind, Integer) and parameter.direction == "inout"

    def has(self, wanted: str) -> bool:
        return any(role(parameter) == wanted for parameter in self.function.parameters)


def _functions(description: Description, chapter: str | None) -> list[Function]:
    wanted = (function for function in description.functions if chapter in (None, function.chapter))
    return [function for function in wanted if not function.marks & {"tool", "cast"}]


def classic_procedures(description: Description, chapter: str | None = None) -> list[Procedure]:
    """They have no large forms, except that a partition's count is always large."""
    return [
        Procedure(function.forms()[-1 if Procedure(function).has("partition_count") else 0])
        for function in _functions(description, chapter)
    ]


def modern_procedures(description: Description, chapter: str | None = None) -> list[Procedure]:
    """They lack the attribute functions of MPI-1, which MPI-2 replaced."""
    return [
        Procedure(form, modern=True)
        for function in _functions(description, chapter)
        if not any(isinstance(p.kind, (Attribute, Callback)) and p.kind.narrow for p in function.parameters)
        for form in function.forms()
    ]
