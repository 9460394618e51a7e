"""The test machinery notices what it claims to notice."""

import pytest

from support import commands, programs
from support.calls import LAZY_BINDING, Calls
from support.places import PLACES

CHECKS = """
#include "harness.h"
static void good(void) { double (*volatile read)(void) = MPI_Wtime; CHECK(read() >= 0); }
static void truth(void) { CHECK(size == 2); }
static void number(void) { CHECK_EQ(size, 2); }
static void text(void) { CHECK_STRING("a", "b"); }
static void error_class(void) { CHECK_CLASS(MPI_Barrier(WORLD), MPI_ERR_COMM); }
static void timer(void) { CHECK(MPI_Wtick() > 0); }
TEST_MAIN(CASE(good), SLOW_CASE(truth), SLOW_CASE(number), SLOW_CASE(text), SLOW_CASE(error_class),
          SLOW_CASE(timer))
"""


@pytest.mark.parametrize("case, message", [
    ("truth", "size == 2"), ("number", "size is 1, not 2"), ("text", 'is "a", not "b"'),
    ("error_class", "MPI_Barrier(WORLD) is 0"), ("all", "FAIL truth"), ("misspelt", "no such case")])
def test_checks_fail(tree, case, message):
    assert message in tree.run(tree.compile_text(CHECKS), case, status=1).stderr


def test_only_calls_that_happen_are_noted(tree, tmp_path):
    calls = Calls(tree, tmp_path)
    env = calls.watch(programs.Program(programs.FOLDER / "checks.c"))
    assert tree.run(tree.compile_text(CHECKS, *LAZY_BINDING), env=env).stdout == "ok good\n1 cases passed\n"
    assert {"MPI_Init", "MPI_Wtime"} <= calls.functions() and "MPI_Wtick" not in calls.functions()


@pytest.mark.parametrize("script, fault", [
    ("exit 3", "exit status 3"), ("sleep 60", "still ran"), ('touch "$TMPDIR/file"', "left behind .*file"),
    # What stays is a subshell. A process in the middle of exec shows no environment, and so no mark.
    ("setsid sh -c '(sleep 60; :) >/dev/null 2>&1 &'", "left behind process")])
def test_faulty_commands_fail(monkeypatch, script, fault):
    monkeypatch.setattr(commands, "SECONDS_TO_TIDY", 0.1)
    with pytest.raises(pytest.fail.Exception, match=fault):
        commands.run("sh", "-c", script, timeout=0.2 if fault == "still ran" else 60)


def test_what_cannot_run_fails_in_ci(monkeypatch):
    for value, outcome in ("true", pytest.fail), ("", pytest.skip):
        monkeypatch.setenv("CI", value)
        with pytest.raises(outcome.Exception, match="no lab"):
            commands.cannot_run("no lab")


def test_directives(tmp_path):
    source = tmp_path / "program.c"
    source.write_text("/* Ranks: 1 8\n * Environment: default\n * Environment: A=1 B=2\n"
                      " * Not in model, tcp: a reason */\n/* Ranks: 3 */")
    program = programs.read(source)
    assert (program.ranks, program.environments) == ([1, 8], [{}, {"A": "1", "B": "2"}])
    assert [place.name for place in PLACES if place.admits(program)] == [
        "shm", "shm-no-rings", "shm-workers", "shm-no-unexpected", "mpich-abi", "ompi-abi", "asan", "lab"]
    source.write_text("/* Ranks: 2\n * Not in lab: */")
    with pytest.raises(ValueError, match="nothing follows"):
        programs.read(source)
