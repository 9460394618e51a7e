"""What the description says, once it has been read."""

from dataclasses import dataclass, replace
from typing import Callable

from .kinds import Attribute, Buffer, Callback, Handle, Integer, Kind


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    direction: str = "in"  # in, out, inout, ref (passed by address, only read) or free
    nullable: bool = False
    deferred: bool = False  # the body checks it, not the entry, since this call may ignore it
    length: str | None = None  # of an array; empty if unknown

    @property
    def is_array(self) -> bool:
        return self.length is not None

    @property
    def is_written(self) -> bool:
        return self.direction in ("out", "inout", "free")

    @property
    def has_large_form(self) -> bool:
        if isinstance(self.kind, Callback):
            return self.kind.has_large
        return isinstance(self.kind, Integer) and bool(self.kind.large)

    def is_handle(self, name: str) -> bool:
        return isinstance(self.kind, Handle) and self.kind.name == name


@dataclass(frozen=True)
class Mode:
    family: str
    name: str

    @property
    def constant(self) -> str:
        return f"VB_{self.family}_{self.name}".upper()


@dataclass(frozen=True)
class Function:
    place: str
    chapter: str
    stem: str  # its name, without "MPI_", "MPIX_" or "_c"
    parameters: tuple[Parameter, ...]
    body: str
    marks: frozenset[str]
    mode: Mode | None = None
    result: Kind | None = None  # None for an error code
    raise_on: str = ""  # the parameter whose error handler applies, where that is not the usual one
    subject: Handle | None = None  # the kind of object that it works on, if its body serves several kinds
    large: bool = False

    @property
    def plain_name(self) -> str:
        return f"MPIX_{self.stem}" if "extension" in self.marks else f"MPI_{self.stem}"

    @property
    def name(self) -> str:
        return self.plain_name + "_c" * self.large

    @property
    def is_written(self) -> bool:
        return "unwritten" not in self.marks

    @property
    def constant(self) -> str:
        """Its member of enum vb_function."""
        return f"VB_MPI_{self.stem.upper()}"

    @property
    def is_recorded(self) -> bool:
        """Whether it enters the thread's history, and the profile. Those that only answer from memory do not,
        unless they copy the user's data."""
        if "query" in self.marks:
            return any(isinstance(parameter.kind, Buffer) for parameter in self.parameters)
        return not self.result and not self.marks & {"cast", "lockless", "tool"}

    @property
    def depends_on_language(self) -> bool:
        return any(isinstance(parameter.kind, (Attribute, Callback)) for parameter in self.parameters)

    @property
    def fortran_entry(self) -> str:
        """The C function that its Fortran binding calls."""
        return f"verbena_fortran_{self.name}" if self.depends_on_language else f"P{self.name}"

    def forms(self) -> list["Function"]:
        """The plain function, and its large-count form if it has one."""
        if not any(parameter.has_large_form for parameter in self.parameters):
            return [self]
        plain = tuple(p for p in self.parameters if not isinstance(p.kind, Integer) or p.kind.plain)
        return [replace(self, parameters=plain), replace(self, large=True)]

    def find(self, wanted: Callable[[Parameter], bool], after: Parameter | None = None) -> Parameter:
        """The first parameter, or the first past `after`, that is `wanted`. There must be one."""
        start = self.parameters.index(after) + 1 if after else 0
        return next(filter(wanted, self.parameters[start:]))

    def layout(self, buffer: Parameter) -> tuple[Parameter, Parameter]:
        """The count and the datatype of a buffer."""
        count = self.find(lambda p: isinstance(p.kind, Integer) and p.kind.role.endswith("count"), buffer)
        return count, self.find(lambda p: p.is_handle("datatype"), buffer)

    def named(self, name: str | None) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.name == name), None)


@dataclass
class Description:
    chapters: list[str]
    functions: list[Function]
    modes: dict[str, list[Mode]]
    mode_headers: dict[str, str]  # for the families whose enumeration a lower layer declares
    aliases: dict[str, str]

    def forms(self, chapter: str | None = None) -> list[Function]:
        return [form for f in self.functions if chapter in (None, f.chapter) for form in f.forms()]
