"""Writes base/functions.def, which numbers the functions."""

from .c_text import GENERATED
from .model import Description


def functions_def(description: Description) -> str:
    rows = [f'VB_FUNCTION({function.constant}, "{function.name}")'
            for function in description.functions if function.is_recorded]
    return "\n".join([f"/* The functions that a thread's history records. {GENERATED} */", *rows]) + "\n"
