"""The adapter model's own tests: the cases in checks/, each in a process of its own."""

import ast
import platform
import re
import signal
from pathlib import Path

import pytest

from support.gpu_model import GpuModel

FOLDER = Path(__file__).parent
STRINGS = r'(?:"(?:[^"\\]|\\.)*"\s*)+'
QUIET = dict(adapters=1, late=35, drop=0, duplicate=0, strays=0, rtr_failures=0, fork_safe=1)
PLAIN = dict(QUIET, inline=60, max_message=1 << 30, max_depth=1024, atomics=1, grh=0, routine_events=0,
             read_depth=4, pkey_index=1, clamps_inline=0, thread_domains=1, extended_qps=1, rounds_queues=0)


def cases(macro):
    pattern = rf'^{macro}\((\w+),\s*"([^"]*)"(?:,\s*"([^"]*)")?\)'
    return [pytest.param(path, *found, id=found[0]) for path in sorted(FOLDER.glob("checks/*.c"))
            for found in re.findall(pattern, path.read_text(), re.MULTILINE)]


def run_case(model, path, name, settings, status):
    gpu = GpuModel(model.tree)
    program = gpu.compile(path, "-rdynamic", "-Wl,--as-needed", "-libverbs", "-ldl")
    given = {name if name.startswith("GPU_") else name.lower(): value
             for name, value in (word.split("=") for word in settings.split())}
    plain = QUIET if given.keys() & {"profile", "link"} else PLAIN
    return model.run(program, name, env={**gpu.env(), **plain, **given}, status=status, timeout=20)


def skip_where_unnoticed(name):
    if name.startswith("stale_") and platform.machine() != "x86_64":
        pytest.skip("the model notices stale registrations only on x86-64")


@pytest.mark.parametrize("path, name, settings, _", cases("WORKS"))
def test_behaviour(model, path, name, settings, _):
    skip_where_unnoticed(name)
    run_case(model, path, name, settings, 0)


@pytest.fixture(scope="module")
def abort_messages():
    return {}


def abort_message(model, abort_messages, path, name, settings):
    if name not in abort_messages:
        abort_messages[name] = run_case(model, path, name, settings, -signal.SIGABRT).stderr
    return abort_messages[name]


@pytest.mark.parametrize("path, name, settings, message", cases("MISUSE"))
def test_misuse(model, abort_messages, path, name, settings, message):
    skip_where_unnoticed(name)
    assert re.match(f"(adapter|gpu) model, rank 0, seed .*{re.escape(message)}",
                    abort_message(model, abort_messages, path, name, settings))


def test_every_rule_is_broken_by_some_case(model, abort_messages):
    said = "".join(abort_message(model, abort_messages, *case.values[:3]) for case in cases("MISUSE"))
    rules = [ast.literal_eval(f"({strings})") for path in FOLDER.glob("*.c")
             for strings in re.findall(rf"\bREQUIRE\([^;]*?,\s*({STRINGS})", path.read_text())]
    assert len(rules) > 60
    patterns = {rule: ".*".join(map(re.escape, re.split(r"%[#.*l]*\w", rule))) for rule in rules}
    assert [rule for rule, pattern in patterns.items() if not re.search(f": {pattern}\n", said)] == []


def test_counts_are_reported(model):
    result = run_case(model, FOLDER / "checks/transfers.c", "everything_can_be_given_back", "REPORT=1", 0)
    counts = dict(re.findall(r"(\w+)=(\d+)", result.stderr))
    assert (counts["writes"], counts["queue_pairs"], counts["pinned_bytes"]) == ("2", "2", str(2 << 20))
