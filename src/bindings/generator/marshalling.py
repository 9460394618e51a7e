"""Argument marshalling for the C entries: the code that checks each argument, converts it for the body, and
converts results back. The C helpers that this code calls are reached through ../entry.h."""

from dataclasses import dataclass, field

from .abi import Abi
from .kinds import KINDS, Attribute, Buffer, Callback, Handle, Integer, Opaque, Status, Text
from .model import Function, Parameter

# The standard lets a program free objects of these kinds while a call is using them.
_FREED_AT_ANY_TIME = ("comm", "datatype", "errhandler", "group", "info", "op")


@dataclass(frozen=True)
class Check:
    condition: str
    failure: str  # an expression that records the error message and yields the status


@dataclass
class Marshalled:
    """The C code for one parameter, by when it runs relative to the body."""

    argument: str  # what the body is given
    before: list[str | Check] = field(default_factory=list)
    after: list[str] = field(default_factory=list)  # whatever the outcome
    on_success: list[str] = field(default_factory=list)
    retain: list[str] = field(default_factory=list)  # once all checks have passed
    release: list[str] = field(default_factory=list)  # last, whatever the outcome


@dataclass(frozen=True)
class Call:
    """Marshals the arguments of one entry. The body's view of the parameter `x` is the variable `x_`."""

    abi: Abi
    function: Function
    from_fortran: bool = False
    hot: bool = False  # a check may refuse a rare but valid argument, since the general entry then takes it

    def marshal(self, parameter: Parameter) -> Marshalled:
        kind = parameter.kind
        match kind:
            case Integer():
                code = self.integers(parameter, kind) if parameter.is_array else self.integer(parameter, kind)
            case Handle():
                code = self.handles(parameter, kind) if parameter.is_array else self.handle(parameter, kind)
            case Buffer():
                code = self.buffer(parameter, kind)
            case Status():
                code = self.status(parameter)
            case Callback():
                code = self.callback(parameter, kind)
            case Attribute():
                code = self.attribute(parameter, kind)
            case Opaque(role="attached") if self.abi.translates_addresses:
                code = Marshalled(parameter.name, on_success=[f"vb_address_out({parameter.name});"])
            case Opaque(role="pvar") if self.abi.translates_sentinels and not parameter.is_written:
                code = Marshalled(f"vb_pvar_handle_in({parameter.name})")
            case _:
                code = Marshalled(parameter.name)
        code.before[:0] = self.presence(parameter)
        if self.retains(parameter):
            code.retain.append(self.reference_count(parameter, "retain"))
            code.release.append(self.reference_count(parameter, "release"))
        if parameter.deferred and parameter.is_written:
            code.after = [f"if ({parameter.name}) {line}" for line in code.after]
            code.on_success = [f"if ({parameter.name}) {line}" for line in code.on_success]
        return code

    def retains(self, parameter: Parameter) -> bool:
        """Whether the entry keeps this object alive, in case a callback or another thread frees it."""
        if self.hot or self.function.marks & {"anytime", "lockless", "tool", "query", "on_requests"}:
            return False
        return parameter.direction == "in" and any(map(parameter.is_handle, _FREED_AT_ANY_TIME))

    def reference_count(self, parameter: Parameter, verb: str) -> str:
        name = parameter.name
        if parameter.is_array:
            return f"vb_{verb}_all({name}_, {name}_length);"
        if parameter.is_handle("comm") and "on_comm" in self.function.marks:
            verb = {"retain": "use", "release": "end_use"}[verb]
        statement = f"vb_object_{verb}((struct vb_object *){name}_);"
        return f"if ({name}_) {statement}" if parameter.nullable or parameter.deferred else statement

    def presence(self, parameter: Parameter) -> list[Check]:
        """The check that a pointer is not NULL."""
        kind, name = parameter.kind, parameter.name
        present, error = name, "ARG"
        if parameter.deferred or isinstance(kind, Buffer):
            return []
        if parameter.nullable and not isinstance(kind, Handle):
            return []
        if isinstance(kind, Status):
            if parameter.direction == "out":
                return []
            present = f"!vb_status_is_absent({name})"
        elif isinstance(kind, Text):
            error = kind.error
        elif parameter.is_array:
            length = self.function.named(parameter.length)
            if not length:
                return []
            present = f"{name} || {self.capacity(parameter)} <= 0"
        elif parameter.direction == "in" and not isinstance(kind, Callback):
            return []
        elif parameter.is_handle("request") and parameter.direction != "out":
            error = "REQUEST"
        return [Check(present, f'vb_missing(MPI_ERR_{error}, "{name}")')]

    def capacity(self, array: Parameter) -> str:
        """How many elements the array has, on entry."""
        length = self.function.named(array.length)
        if not length:
            return self.derived_length(array)
        if length.direction == "out":
            return self.function.parameters[0].name
        return f"({length.name} ? *{length.name} : 0)" if length.is_written else length.name

    def derived_length(self, array: Parameter) -> str:
        comm, first = f"{self.comm()}_", self.function.parameters[0].name
        if array.length == "SENT":
            return f"{first}_ == MPI_IN_PLACE ? 0 : {comm}->peers->size"
        if array.length == "AT_ROOT":
            return f"{comm}->rank == root ? {first} : 0"
        if array.length == "PEERS":
            return f"{comm}->peers->size"
        return f"vb_count_{str(array.length).lower()}({comm})"

    def comm(self) -> str:
        return self.function.find(lambda parameter: parameter.is_handle("comm")).name

    def integer(self, parameter: Parameter, kind: Integer) -> Marshalled:
        name = parameter.name
        if parameter.is_written:
            return self.integer_result(parameter, kind)
        code = Marshalled(name)
        if self.abi.translates(kind) and self.hot and self.abi.translations[kind.constants].is_negative:
            code.before.append(Check(f"{name} >= 0", ""))  # the general entry translates the constants
        elif self.abi.translates(kind):
            code = Marshalled(f"{name}_", [f"{kind.plain} {name}_ = vb_{kind.constants}_in({name});"])
        if parameter.deferred or self.is_checked_with_buffer(parameter):
            return code
        if kind.least_zero:
            failure = f'vb_negative(MPI_ERR_{kind.least_zero}, "{name}", {name})'
            code.before.append(Check(f"{name} >= 0", failure))
        if kind.rule:
            context = "" if kind.rule.endswith("tag") else f", {self.comm()}_"
            failure = f'vb_bad_{kind.rule.removeprefix("any_")}("{name}", {name}{context})'
            hot = "hot_" if self.hot and kind.rule in ("dest", "source") else ""
            code.before.append(Check(f"vb_is_{hot}{kind.rule}({code.argument}{context})", failure))
        return code

    def integer_result(self, parameter: Parameter, kind: Integer) -> Marshalled:
        name, is_read = parameter.name, parameter.direction == "inout"
        if kind.large and self.abi.types.scalar_type(kind, self.function.large) == "int":
            start = f"MPI_Count {name}_ = {f'*{name}' if is_read else 0};"
            return Marshalled(f"&{name}_", [start], on_success=[f"*{name} = vb_narrow({name}_);"])
        if self.abi.translates(kind):
            start = f"{kind.plain} {name}_ = {f'vb_{kind.constants}_in(*{name})' if is_read else 0};"
            result = f"*{name} = vb_{kind.constants}_out({name}_);"
            return Marshalled(f"&{name}_", [start], on_success=[result])
        return Marshalled(name)

    def integers(self, parameter: Parameter, kind: Integer) -> Marshalled:
        name = parameter.name
        if kind.plain and kind.large:
            narrow = self.abi.types.scalar_type(kind, self.function.large) == "int"
            return Marshalled(f"vb_{'narrow' if narrow else 'wide'}_integers({name})")
        if kind.role == "weight" and self.abi.translates_sentinels:
            return Marshalled(f"vb_weights_in({name})")
        if kind.role == "contents" and self.abi.translates_constants:
            datatype = self.function.parameters[0].name
            return Marshalled(name, on_success=[f"vb_contents_out({datatype}_, {name});"])
        if not self.abi.translates(kind):
            return Marshalled(name)
        # An output is translated in as well as out, so that elements which the body skips keep their values.
        code = self.scratch(parameter, "int ")
        code.before.append(f"vb_translate({name}_, {name}, {name}_length, vb_{kind.constants}_in);")
        if parameter.is_written:
            code.on_success.append(f"vb_translate({name}, {name}_, {name}_length, vb_{kind.constants}_out);")
        return code

    def scratch(self, array: Parameter, element: str, condition: str = "") -> Marshalled:
        """Storage for the body's copy of an array, or NULL unless `condition` holds."""
        name, length = array.name, self.capacity(array)
        allocation = f"vb_scratch_allocate(&{name}_scratch, {name}_length, sizeof({element.strip()}))"
        start: list[str | Check] = [
            f"VB_SCRATCH({name}_scratch);",
            f"MPI_Count {name}_length = {f'{condition} ? ({length}) : 0' if condition else length};",
            f"{element}*{name}_ = {allocation};",
            Check(f"{name}_", f'vb_fail_no_memory("a copy of {name}")'),
        ]
        return Marshalled(f"{condition} ? {name}_ : NULL" if condition else f"{name}_", start)

    def handle(self, parameter: Parameter, kind: Handle) -> Marshalled:
        name, pool = parameter.name, kind.pool
        variable = f"struct vb_{kind.name} *{name}_"
        user_type = self.abi.types.scalar_type(kind)
        if parameter.direction == "out":
            result = f"*{name} = ({user_type})vb_publish({pool}, outcome ? NULL : {name}_);"
            wanted = f"{name} ? &{name}_ : NULL" if parameter.deferred else f"&{name}_"
            bind = [f"if ({name}_) vb_comm_bind({name}_);"] if kind.name == "comm" else []
            return Marshalled(wanted, [f"{variable} = NULL;"], [result], bind)
        if same := self.must_equal(parameter):
            return Marshalled(f"{same.name}_", [Check(f"{name} == {same.name}", "")])
        handle = f"(intptr_t){name}" if parameter.direction == "in" else f"(intptr_t)*{name}"
        find = "vb_find_common" if self.hot and not parameter.deferred else "vb_find"
        code = Marshalled(f"{name}_", [f"{variable} = {find}({pool}, {handle});"])
        if not self.hot and (count := self.count_of(parameter)):
            substitute = f"vb_type_for_empty_message({handle}, {count})"
            code.before.append(f"if (vb_unlikely(!{name}_)) {name}_ = {substitute};")
        if not parameter.deferred:
            valid = f"{name}_ || {handle} == vb_null({pool})" if parameter.nullable else f"{name}_"
            code.before.append(Check(valid, f'vb_bad_user_handle({pool}, "{name}", {handle})'))
            if kind.committed and not self.is_checked_with_buffer(parameter):
                code.before.append(Check(f"{name}_->committed", f'vb_uncommitted("{name}")'))
        nullify = f"*{name} = ({user_type})vb_null({pool});"
        if parameter.direction == "inout":
            code.argument = f"&{name}_"
            code.after.append(f"if (!{name}_) {nullify}")
        elif parameter.direction == "free":
            code.on_success += [f"vb_comm_unbind({name}_);"] if kind.name == "comm" else []
            code.on_success += [f"vb_free_handle({name}_);", nullify]
        return code

    def must_equal(self, parameter: Parameter) -> Parameter | None:
        """A shortcut applies only if origin and target have the same datatype. So its entry looks up the
        buffer's datatype, which this returns, and merely compares the other's handle with it."""
        if not self.hot or "shortcut" not in self.function.marks or self.is_checked_with_buffer(parameter):
            return None
        return next((other for _, other in self.checked_layouts() if other.kind == parameter.kind), None)

    def handles(self, parameter: Parameter, kind: Handle) -> Marshalled:
        name = parameter.name
        code = self.scratch(parameter, f"struct vb_{kind.name} *", name if parameter.deferred else "")
        arrays = f"{kind.pool}, {name}, {name}_, {name}_length"
        if parameter.direction == "out":
            code.before.append(f"vb_clear_all({name}_, {name}_length);")
            code.on_success.append(f"vb_publish_all({arrays});")
        elif parameter.deferred:
            code.before.append(f"vb_find_all({arrays}, true);")
        else:
            nullable = str(parameter.nullable).lower()
            failure = f'vb_bad_element("{name}", {arrays}, {nullable})'
            code.before.append(Check(f"vb_find_all({arrays}, {nullable})", failure))
        if parameter.direction == "inout":
            code.after.append(f"vb_nullify_freed({arrays});")
        return code

    def buffer(self, parameter: Parameter, kind: Buffer) -> Marshalled:
        name = parameter.name
        if not kind.special:
            return Marshalled(name)
        if parameter.deferred or not kind.typed:
            constant = "const " if parameter.direction == "in" else ""
            return Marshalled(f"{name}_", [f"{constant}void *{name}_ = vb_address_in({name});"])
        count, datatype = (part.name for part in self.function.layout(parameter))
        names = f'"{name}", "{count}", "{datatype}"'
        failure = f"vb_bad_data({names}, vb_address_in({name}), {count}, {datatype}_)"
        check = "vb_is_common_data" if self.hot else "vb_is_user_data"
        return Marshalled(name, [Check(f"{check}({name}, {count}, {datatype}_)", failure)])

    def checked_layouts(self) -> list[tuple[Parameter, Parameter]]:
        buffers = (p for p in self.function.parameters if p.kind == Buffer(typed=True) and not p.deferred)
        return [self.function.layout(buffer) for buffer in buffers]

    def is_checked_with_buffer(self, parameter: Parameter) -> bool:
        return any(parameter in layout for layout in self.checked_layouts())

    def count_of(self, parameter: Parameter) -> str:
        """The name of the count that goes with the datatype of a message, or nothing."""
        is_message = any(p.kind in (KINDS["dest"], KINDS["source"]) for p in self.function.parameters)
        counts = (count.name for count, datatype in self.checked_layouts() if datatype == parameter)
        return next(counts, "") if is_message or self.function.named("message") else ""

    def status(self, parameter: Parameter) -> Marshalled:
        name = parameter.name
        if not self.abi.translates_statuses:
            return Marshalled(name)
        if parameter.is_array:
            code = self.scratch(parameter, "MPI_Status ", f"!vb_status_is_absent({name})")
            code.before.append(f"if ({name}_length) vb_statuses_blank({name}_, {name}_length);")
            code.after.append(f"if ({name}_length) vb_statuses_out({name}, {name}_, {name}_length);")
            return code
        if parameter.direction == "out":
            result = f"if (!vb_status_is_absent({name})) vb_status_out({name}, &{name}_);"
            return Marshalled(f"vb_status_for_body({name}, &{name}_)", [f"MPI_Status {name}_;"], [result])
        code = Marshalled(f"&{name}_", [f"MPI_Status {name}_ = vb_status_in({name});"])
        if parameter.is_written:
            code.on_success.append(f"vb_status_out({name}, &{name}_);")
        return code

    def callback(self, parameter: Parameter, kind: Callback) -> Marshalled:
        language = "fortran" if self.from_fortran else "c"
        if self.function.large:
            language += "_large"
        elif self.from_fortran and kind.narrow:
            language += "_narrow"
        return Marshalled(f"vb_callback_in((vb_user_function *){parameter.name}, &vb_{language}_language)")

    def attribute(self, parameter: Parameter, kind: Attribute) -> Marshalled:
        name = parameter.name
        form = ("INT" if kind.narrow else "AINT") if self.from_fortran else "POINTER"
        if not parameter.is_written:
            return Marshalled(f"vb_attribute_in({name}, VB_ATTRIBUTE_{form})")
        keyval = self.function.find(lambda p: isinstance(p.kind, Integer) and p.kind.constants == "keyval")
        stored = f"{name}_"
        if self.abi.translates_constants:
            stored = f"vb_attribute_translate({stored}, {keyval.name}_)"
        result = f"if ({name}_) vb_attribute_out({name}, {stored}, VB_ATTRIBUTE_{form});"
        start = f"const struct vb_attribute_value *{name}_ = NULL;"
        return Marshalled(f"&{name}_", [start], on_success=[result])
