"""Runs every program of this folder in the places of support/places.py."""

import re

import pytest

from support import programs
from support.calls import LAZY_BINDING, Calls
from support.places import PLACES, chosen_places, spread

PROGRAMS = programs.find_all()


def runs(option, in_lab):
    for place in chosen_places(option):
        if (place.kind == "lab") != in_lab:
            continue
        for program in PROGRAMS:
            whole = option.full or option.place
            for ranks, env in place.runs(program) if whole else place.sampled_runs(program, option.sample):
                name = "-".join([place.name, program.name, str(ranks), *map("=".join, env.items())])
                yield pytest.param(place, program, ranks, env, id=name,
                                   marks=[pytest.mark.full] if program.full_only else [])


def pytest_generate_tests(metafunc):
    if "place" in metafunc.fixturenames:
        chosen = list(runs(metafunc.config.option, "lab" in metafunc.fixturenames))
        metafunc.parametrize("place, program, ranks, env", chosen)


def run_cases(mpirun, tree, place, program, env, placement, slow_cases):
    __tracebackhide__ = True
    executable = tree.compile(program.path, *program.link, *([] if place.build else LAZY_BINDING))
    for selection in program.selections(slow_cases):
        result = mpirun(*placement, executable, *selection, timeout=program.timeout * min(place.slowdown, 5),
                        env={"TEST_SLOWDOWN": place.slowdown, **place.env, **env}, status=program.status)
        if program.harnessed and program.status == 0:
            assert re.search(r"^\d+ cases passed$", result.stdout, re.MULTILINE)


@pytest.fixture(scope="module")
def calls(tree, tmp_path_factory):
    return Calls(tree, tmp_path_factory.mktemp("calls"))


def test_program(request, full, sample, trees, calls, place, program, ranks, env):
    tree = trees(place.build or place.abi)
    env = {**place.seeds(sample, request.node.name), **env}
    mpirun = tree.mpirun
    if place.name == "shm":
        env = {**calls.watch(program), **env}
    if place.kind == "model":
        mpirun = request.getfixturevalue("model").under(tree).mpirun
    run_cases(mpirun, tree, place, program, env, place.placement(ranks), full and not place.build)


def test_program_in_lab(request, sample, lab, place, program, ranks, env):
    env = {**place.seeds(sample, request.node.name), **env}
    run_cases(lab.mpirun, lab.tree, place, program, env, lab.hosts(*spread(ranks, 2)), False)


def test_programs_opt_out_of_real_places():
    known = {"sanitizers"} | {place.name for place in PLACES} | {place.kind for place in PLACES}
    assert {program.name: program.not_in - known for program in PROGRAMS if program.not_in - known} == {}


def test_every_exported_function_is_called(tree, calls):
    """By a program on shared memory. Those that this run has left out are run now."""
    for program in PROGRAMS:
        if not program.full_only and program.name not in calls.programs:
            for ranks, env in PLACES[0].runs(program):
                watched = {**calls.watch(program), **env}
                run_cases(tree.mpirun, tree, PLACES[0], program, watched, ["-n", ranks], False)
    symbols = tree.run("nm", "--dynamic", "--defined-only", tree.lib / "libmpi_abi.so").stdout
    exported = set(re.findall(r" [TW] (MPI_\w+|MPIX_Comm_\w+)", symbols))
    assert "MPI_Send" in exported
    uncalled = sorted(exported - calls.functions())
    if uncalled:
        pytest.fail(f"{len(uncalled)} functions are never called: {' '.join(uncalled)}", pytrace=False)
