"""The GPU model's own tests: the cases in checks/, each in a process of its own."""

import ast
import functools
import re
import signal
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
STRINGS = r'(?:"(?:[^"\\]|\\.)*"\s*)+'


def cases(macro):
    pattern = rf'^{macro}\((\w+),\s*"([^"]*)"(?:,\s*"([^"]*)")?\)'
    return [pytest.param(path, *found, id=found[0]) for path in sorted(FOLDER.glob("checks/*.c"))
            for found in re.findall(pattern, path.read_text(), re.MULTILINE)]


@pytest.fixture(scope="module")
def run_case(gpu_model):
    @functools.cache
    def run(path, name, settings, status):
        given = {name if name.startswith("CUDA_") else name.lower(): value
                 for name, value in (word.split("=") for word in settings.split())}
        if path.stem == "kernels":
            given["kernels"] = gpu_model.compile(path, "-shared", "-fPIC", "-DWITH_CPU_BUILD")
        program = gpu_model.compile(path, "-rdynamic", "-Wl,--as-needed", "-lcudart", "-ldl")
        return gpu_model.run(program, name, env=given, status=status, timeout=20).stderr

    return run


@pytest.mark.parametrize("path, name, settings, _", cases("WORKS"))
def test_behaviour(run_case, path, name, settings, _):
    run_case(path, name, settings, 0)


@pytest.mark.parametrize("path, name, settings, _", cases("FAULTS"))
def test_fault(run_case, path, name, settings, _):
    run_case(path, name, settings, -signal.SIGSEGV)


@pytest.mark.parametrize("path, name, settings, message", cases("MISUSE"))
def test_misuse(run_case, path, name, settings, message):
    assert re.match(f"gpu model, rank 0, seed .*{re.escape(message)}",
                    run_case(path, name, settings, -signal.SIGABRT))


def test_every_rule_is_broken_by_some_case(run_case):
    """The cases for gpudirect.c are among those of the adapter model."""
    said = "".join(run_case(*case.values[:3], -signal.SIGABRT) for case in cases("MISUSE"))
    rules = [ast.literal_eval(f"({strings})") for path in FOLDER.glob("*.c") if path.stem != "gpudirect"
             for strings in re.findall(rf"\bREQUIRE\([^;]*?,\s*({STRINGS})", path.read_text())]
    assert len(rules) > 15
    patterns = {rule: ".*".join(map(re.escape, re.split(r"%[#lz]*\w", rule))) for rule in rules}
    assert [rule for rule, pattern in patterns.items() if not re.search(f": {pattern}\n", said)] == []


def test_counts_are_reported(run_case):
    report = run_case(FOLDER / "checks/memory.c", "device_memory_runs_out", "MEMORY=0x300000 REPORT=1", 0)
    counts = dict(re.findall(r"(\w+)=(\d+)", report))
    assert (counts["device_bytes"], counts["cuMemAlloc"], counts["copies"]) == (str(2 << 20), "4", "0")
