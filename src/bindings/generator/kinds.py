"""The kinds of parameter. A kind decides a parameter's type, check and translation in each language."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Integer:
    plain: str = "int"  # its C type; empty if only the large form has the parameter
    large: str = ""  # its C type in the function's _c form, if that may differ
    least_zero: str = ""  # the error class of a negative value
    rule: str = ""  # the check in mpi/object/arguments.h that it must pass
    constants: str = ""  # the group of constants that it may hold, whose values depend on the ABI
    role: str = ""  # marks a kind that an ABI or a language treats specially


@dataclass(frozen=True)
class Handle:
    name: str
    committed: bool = False

    @property
    def c_type(self) -> str:
        return f"MPI_{self.name.capitalize()}"

    @property
    def pool(self) -> str:
        return f"VB_KIND_{self.name.upper()}"

    @property
    def has_error_handler(self) -> bool:
        return self.name in ("comm", "file", "session", "win")


@dataclass(frozen=True)
class Buffer:
    typed: bool  # the next count and the next datatype describe it
    special: bool = True  # it may be a special address such as MPI_IN_PLACE, whose value depends on the ABI


@dataclass(frozen=True)
class Status:
    pass


@dataclass(frozen=True)
class Text:
    error: str = "ARG"
    indented: bool = True  # in Fortran, leading blanks are kept


@dataclass(frozen=True)
class Callback:
    name: str
    has_large: bool = False
    narrow: bool = False  # Fortran passes it attributes as default integers


@dataclass(frozen=True)
class Attribute:
    narrow: bool = False


@dataclass(frozen=True)
class Opaque:
    """Reaches the body as it is."""

    c_type: str
    role: str = ""


Kind = Integer | Handle | Buffer | Status | Text | Callback | Attribute | Opaque

HANDLES = "comm datatype errhandler file group info message op request session win".split()

_ENUMERATIONS = """abi_version access_mode assertion binding block_size combiner comparison distribution error
    keyval lock_type order pvar_class scope split_type standard_subversion standard_version thread_level
    topology typeclass verbosity whence""".split()

_CALLBACKS = """Comm_copy_attr Comm_delete_attr Type_copy_attr Type_delete_attr Win_copy_attr Win_delete_attr
    Comm_errhandler File_errhandler Session_errhandler Win_errhandler
    Grequest_query Grequest_free Grequest_cancel Datarep_extent""".split()

_TOOL_HANDLES = "T_enum T_cvar_handle T_pvar_session T_event_registration T_event_instance".split()

KINDS: dict[str, Kind] = {
    "int": Integer(),
    "natural": Integer(least_zero="ARG"),
    "length": Integer(least_zero="COUNT"),
    "dimensions": Integer(least_zero="DIMS"),
    "flag": Integer(role="logical"),
    "index": Integer(role="index"),
    "capacity": Integer(role="capacity"),
    "range": Integer(role="range"),
    "contents": Integer(role="contents"),
    "weight": Integer(role="weight"),
    "argc": Integer(role="c_only"),
    "count": Integer(large="MPI_Count", least_zero="COUNT", role="count"),
    "partition_count": Integer(large="MPI_Count", least_zero="COUNT", role="partition_count"),
    "size": Integer(large="MPI_Count", least_zero="ARG"),
    "elements": Integer(large="MPI_Count"),
    "displacement": Integer(large="MPI_Aint"),
    "span": Integer("MPI_Aint", "MPI_Count"),
    "large_only": Integer("", "MPI_Count", least_zero="COUNT"),
    "wide_count": Integer("MPI_Count", least_zero="COUNT"),
    "aint": Integer("MPI_Aint"),
    "offset": Integer("MPI_Offset"),
    "view_offset": Integer("MPI_Offset", constants="displacement"),
    "rank": Integer(constants="source"),
    "dest": Integer(rule="dest", constants="source"),
    "source": Integer(rule="source", constants="source"),
    "root": Integer(rule="root", constants="source"),
    "tag": Integer(rule="tag"),
    "any_tag": Integer(rule="any_tag", constants="tag"),
    **{name: Integer(constants=name) for name in _ENUMERATIONS},
    "T_cb_safety": Integer("MPI_T_cb_safety", constants="safety"),
    "T_source_order": Integer("MPI_T_source_order", constants="source_order"),
    **{name: Handle(name, committed=name == "datatype") for name in HANDLES},
    "type": Handle("datatype"),
    "data": Buffer(typed=True),
    "memory": Buffer(typed=False),
    "location": Buffer(typed=False, special=False),
    "status": Status(),
    "string": Text(),
    "key": Text("INFO_KEY", indented=False),
    "value": Text("INFO_VALUE", indented=False),
    "command": Text(indented=False),
    **{f"{name}_function": Callback(f"MPI_{name}_function") for name in _CALLBACKS},
    **{f"{name}_function": Callback(f"MPI_{name}_function", narrow=True) for name in ("Copy", "Delete")},
    "User_function": Callback("MPI_User_function", has_large=True),
    "Datarep_conversion_function": Callback("MPI_Datarep_conversion_function", has_large=True),
    "attribute": Attribute(),
    "int_attribute": Attribute(narrow=True),
    "state": Opaque("void *", "state"),
    "int_state": Opaque("void *", "int_state"),
    "pointer": Opaque("void *", "pointer"),
    "attached": Opaque("void *", "attached"),
    "logical": Opaque("void *", "logical"),
    "seconds": Opaque("double"),
    "argc_address": Opaque("int *", "c_only"),
    "argv_address": Opaque("char ***", "c_only"),
    "argv": Opaque("char **", "c_only"),
    "arguments": Opaque("char **", "arguments"),
    "commands": Opaque("char **", "commands"),
    "argument_lists": Opaque("char ***", "argument_lists"),
    "varargs": Opaque("...", "varargs"),
    "T_pvar_handle": Opaque("MPI_T_pvar_handle", "pvar"),
    **{name: Opaque(f"MPI_{name}") for name in _TOOL_HANDLES},
    **{
        f"T_event_{name}_function": Opaque(f"MPI_T_event_{name}_function *")
        for name in ("cb", "free_cb", "dropped_cb")
    },
}

# Lengths of arrays that follow from the call's communicator, not from an argument.
DERIVED_LENGTHS = ("PEERS", "SENT", "SOURCES", "DESTINATIONS", "AT_ROOT")
