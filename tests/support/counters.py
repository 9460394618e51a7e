"""Reads the lines of counts that ranks print as they end."""

import re


def _rows(text, title):
    return [{name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", line)}
            for line in re.findall(f"{title}:(.*)", text)]


def of_library(text):
    """A dictionary for each rank, in no order, from VERBENA_REPORT=counters."""
    return _rows(text, ": counters")


def of_model(text):
    """The same from ADAPTER_MODEL_REPORT=1, for the processes that opened an adapter."""
    return [row for row in _rows(text, "adapter model counts") if row["registrations"]]
