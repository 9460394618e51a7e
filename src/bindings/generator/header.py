"""Writes mpi.h."""

from .constants import Group


def _literal(group: Group, value: int) -> str:
    if group.c_type == "int":
        return str(value) if value >= 0 else f"({value})"
    return f"(({group.c_type}){value if value < 16 else hex(value)})"


def _define_group(group: Group) -> str:
    if group.c_type.startswith("enum "):
        members = ",\n".join(f"    {name} = {value}" for name, value in group.values.items())
        text = f"typedef {group.c_type} {{\n{members}\n}} {group.c_type.removeprefix('enum ')};"
    else:
        text = "\n".join(f"#define {name} {_literal(group, value)}" for name, value in group.values.items())
    return f"/* {group.title} */\n{text}"


def mpi_h(template: str, constants: dict[str, Group]) -> str:
    return template.replace("@constants@", "\n\n".join(map(_define_group, constants.values())))
