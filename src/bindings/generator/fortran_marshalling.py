"""Argument marshalling for the Fortran entries: the code that converts each argument for the C function, and
converts results back. The C helpers that this code calls are in ../fortran/wrapper.h."""

from dataclasses import dataclass, field

from .abi import Abi
from .c_text import declare, pointer_to
from .fortran import Procedure, role
from .kinds import Buffer, Callback, Handle, Integer, Opaque, Status, Text
from .model import Parameter

_LISTS_OF_STRINGS = ("arguments", "commands", "argument_lists")


@dataclass
class Marshalled:
    declaration: str
    argument: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    hidden: str = ""  # the length of a string, which Fortran passes after all arguments


@dataclass(frozen=True)
class FortranCall:
    abi: Abi
    procedure: Procedure

    def marshal(self, parameter: Parameter) -> Marshalled:
        name = parameter.name
        kind = parameter.kind
        match kind:
            case Integer():
                return self.integer(parameter, kind)
            case Handle():
                return self.handles(parameter, kind) if parameter.is_array else self.handle(parameter, kind)
            case Buffer() if self.procedure.modern:
                return self.section(parameter, kind)
            case Buffer():
                return Marshalled(f"void *{name}", f"vb_buffer({name})")
            case Status():
                return Marshalled(f"void *{name}", f"vb_statuses({name})")
            case Text():
                return self.text_result(parameter) if parameter.is_written else self.text(parameter, kind)
            case Callback():
                c_type = self.abi.types.scalar_type(kind, self.procedure.function.large)
                return Marshalled(f"vb_user_function *{name}", f"({c_type})vb_callback({name})")
            case Opaque():
                return self.opaque(parameter, kind)
        return Marshalled(f"void *{name}", name)

    def first(self, handle: str, direction: str = "in") -> Parameter | None:
        found = (p for p in self.procedure.parameters if p.is_handle(handle) and p.direction == direction)
        return next(found, None)

    def shape(self, member: str) -> str:
        comm = self.procedure.function.find(lambda parameter: parameter.is_handle("comm"))
        return f"verbena_fortran_shape(*{comm.name}).{member}"

    def length(self, array: Parameter) -> str:
        first = self.procedure.parameters[0].name
        match array.length:
            case "PEERS" | "SOURCES" | "DESTINATIONS":
                return self.shape(array.length.lower())
            case "SENT":
                address = f"{first}->base_addr" if self.procedure.modern else first
                return f"vb_buffer({address}) == MPI_IN_PLACE ? 0 : {self.shape('peers')}"
            case "AT_ROOT":
                return f"{self.shape('rank')} == *root ? *{first} : 0"
        return f"*{array.length}"

    def integer(self, parameter: Parameter, kind: Integer) -> Marshalled:
        name = parameter.name
        c_type = self.abi.types.scalar_type(kind, self.procedure.function.large)
        code = Marshalled(declare(pointer_to(c_type), name), name)
        if kind.role == "index" and parameter.is_array:
            code.before.append(f"*{parameter.length} = MPI_UNDEFINED;")
            code.after.append(f"vb_count_from_one({name}, *{parameter.length});")
        elif kind.role == "index":
            code.before.append(f"*{name} = MPI_UNDEFINED;")
            code.after.append(f"vb_count_from_one({name}, 1);")
        elif kind.role == "capacity":
            code.argument = f"&{name}_"
            code.before.append(f"int {name}_ = vb_capacity_in(*{name});")
            code.after.append(f"*{name} = vb_capacity_out({name}_);")
        elif kind.role == "range":
            code.argument = f"(int (*)[3]){name}"
        elif parameter.is_array and (kind.role == "weight" or parameter.nullable):
            code.argument = f"vb_optional_array({name})"
        elif not parameter.is_array and not parameter.is_written:
            code.argument = f"vb_keyval(*{name})" if kind.constants == "keyval" else f"*{name}"
        return code

    def handle_in(self, parameter: Parameter) -> str:
        """The C handle for a Fortran one."""
        kind = parameter.kind
        assert isinstance(kind, Handle)
        return f"({self.abi.types.scalar_type(kind)})vb_handle_from_fortran({kind.pool}, *{parameter.name})"

    def handle(self, parameter: Parameter, kind: Handle) -> Marshalled:
        name, c_type = parameter.name, self.abi.types.scalar_type(kind)
        code = Marshalled(f"int *{name}", self.handle_in(parameter))
        if parameter.direction != "in":
            code.before.append(f"{c_type} {name}_ = {code.argument};")
            code.argument = f"&{name}_"
        if parameter.is_written:
            code.after.append(f"*{name} = vb_handle_to_fortran({kind.pool}, (intptr_t){name}_);")
        return code

    def handles(self, parameter: Parameter, kind: Handle) -> Marshalled:
        name, c_type = parameter.name, self.abi.types.scalar_type(kind)
        if c_type == "int":
            return Marshalled(f"int *{name}", name)
        code = Marshalled(f"int *{name}", f"{name}_")
        code.before.append(f"MPI_Count {name}_length = {self.length(parameter)};")
        code.before.append(f"{c_type} *{name}_ = vb_handles_in(&call, {kind.pool}, {name}, {name}_length);")
        if parameter.is_written:
            code.after.append(f"vb_handles_out({kind.pool}, {name}, {name}_, {name}_length);")
        return code

    def section(self, parameter: Parameter, kind: Buffer) -> Marshalled:
        """An array section that is not contiguous is copied, or else described by a datatype."""
        name, function = parameter.name, self.procedure.function
        code = Marshalled(f"CFI_cdesc_t *{name}", f"{name}_")
        if self.abi.f08_buffers == "gfortran":
            code.declaration = f"const struct vb_gfortran_array *{name}_given"
            code.before.append(f"const CFI_cdesc_t *{name} = VB_DESCRIPTOR_OF({name}_given);")
        has_request = bool(self.first("request", "out"))
        is_split = self.first("file") and not any(isinstance(p.kind, Status) for p in function.parameters)
        outlives_call = has_request or bool(self.first("win") or is_split)
        is_typed = any(other.kind == Buffer(typed=True) for other in function.parameters)
        if not is_typed and (item_type := self.first("datatype")):
            address = f"vb_section_item(&call, {name}, {self.handle_in(item_type)})"
        elif not is_typed:
            whole = parameter.direction == "inout"
            address = f"vb_section_whole(&call, {name})" if whole else f"vb_buffer({name}->base_addr)"
        elif self.procedure.has("partition_count"):
            address = f"vb_section_whole(&call, {name})"
        elif not outlives_call or (has_request and parameter.deferred):
            address = f"vb_section_copy(&call, {name}, {str(parameter.is_written).lower()})"
        else:
            count, datatype = function.layout(parameter)
            layout = f"{{*{count.name}, {self.handle_in(datatype)}}}"
            code.before.append(f"struct vb_count_and_type {name}_layout = {layout};")
            uses = {"WRITTEN": parameter.is_written, "REDUCED": self.first("op"), "HAS_REQUEST": has_request}
            use = " | ".join(f"VB_SECTION_{word}" for word, applies in uses.items() if applies) or "0"
            address = f"vb_section_describe(&call, {name}, {use}, &{name}_layout)"
        code.before.append(f"void *{name}_ = {address};")
        return code

    def text(self, parameter: Parameter, kind: Text) -> Marshalled:
        name = parameter.name
        copy = f"char *{name}_ = vb_string_in(&call, {name}, {name}_length, {str(kind.indented).lower()});"
        return Marshalled(f"char *{name}", f"{name}_", [copy], hidden=f"{name}_length")

    def text_result(self, parameter: Parameter) -> Marshalled:
        name, length = parameter.name, str(parameter.length)
        capacity = f"MPI_{length}" if length.startswith("MAX_") else f"*{length}"
        before = [f"char *{name}_ = vb_string_buffer(&call, {capacity});"]
        after = [f"vb_string_out({name}, {name}_length, {name}_);"]
        return Marshalled(f"char *{name}", f"{name}_", before, after, f"{name}_length")

    def opaque(self, parameter: Parameter, kind: Opaque) -> Marshalled:
        name = parameter.name
        if kind.role in _LISTS_OF_STRINGS:
            count = "" if kind.role == "arguments" else f", *{self.procedure.parameters[0].name}"
            strings = f"vb_{kind.role}_in(&call, {name}, {name}_length{count})"
            before = [f"{kind.c_type}{name}_ = {self.shape('rank')} == *root ? {strings} : NULL;"]
            return Marshalled(f"char *{name}", f"{name}_", before, hidden=f"{name}_length")
        if kind.role == "attached" and self.procedure.modern:
            return Marshalled(f"void **{name}", name, after=[f"vb_attached_out({name});"])
        if kind.role == "attached":
            return Marshalled(f"VB_UNUSED void *{name}", "&(void *){NULL}")
        if role(parameter).endswith("state") and not self.first("request", "out"):
            c_type = "int" if kind.role == "int_state" else "MPI_Aint"
            return Marshalled(f"{c_type} *{name}", f"(void *)(intptr_t)*{name}")
        return Marshalled(f"void *{name}", name)
