"""The options and fixtures of every test. docs/internals/testing.md describes them."""

import functools
import os
import shlex
import signal
import tempfile
from pathlib import Path

import pytest

from support import commands
from support.gpu_model import GpuModel
from support.lab import Lab
from support.model import Model
from support.other_abis import DEBIAN, OtherAbi
from support.sample import Sample, of_commit
from support.tree import SANITIZERS, SOURCE, Tree


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the slow tests too, and sample nothing")
    parser.addoption("--build", type=Path, default=Path(os.environ.get("BUILD_DIR", SOURCE / "build")),
                     help="the build folder, installed in its install/")
    parser.addoption("--place", action="append", default=[],
                     help="run the MPI programs in this place only, all of them; can be repeated")
    parser.addoption("--sample", type=Sample, default=of_commit(SOURCE), metavar="NAME",
                     help="derive the programs, sizes and seeds from this name, not from the commit")
    parser.addoption("--stress", type=float, metavar="SECONDS",
                     help="run the random programs on new seeds, for so long in all")
    parser.addoption("--seed", type=int, action="append", default=[],
                     help="run the random programs on this seed only; can be repeated")
    parser.addoption("--ranks", type=int, metavar="N",
                     help="run the random programs on so many ranks, not on the 2 to 7 that a seed draws")


def pytest_sessionstart(session):
    # Commands would inherit what nohup or a script's & ignores, but they do not inherit a handler.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    """Not in pytest's own header, which -q leaves out."""
    name = session.config.option.sample.name
    if reporter := session.config.pluginmanager.get_plugin("terminalreporter"):
        reporter.write_line(f"Sample {name}; to repeat it, add --sample {shlex.quote(name)}")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report, option = (yield).get_result(), item.config.option
    # A failure under --stress has a seed that the sample did not choose, and prints its own command.
    if report.failed and not option.stress:
        places = [f"--place={place}" for place in option.place]
        again = ["./dev", "test", "--sample", option.sample.name, *["--full"] * option.full, *places]
        again += [f"--ranks={option.ranks}"] if option.ranks else []
        report.sections.append(("to repeat this test", shlex.join([*again, item.nodeid])))


def pytest_collection_modifyitems(config, items):
    if not config.option.full:
        items[:] = [item for item in items if not item.get_closest_marker("full")]
    # A test with no parameters left to it is not a skipped one.
    items[:] = [item for item in items if not any("empty parameter set" in mark.kwargs.get("reason", "")
                                                  for mark in item.iter_markers("skip"))]
    # Idle guests take CPU time from other tests, so those that need them come last.
    items.sort(key=lambda item: ("lab" in item.fixturenames, "ends_lab" in item.keywords))


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or not hasattr(reporter, "_sessionstarttime") or config.option.collectonly:
        return

    def tests(*outcomes):
        return {report.nodeid for outcome in outcomes for report in reporter.stats.get(outcome, [])}

    failed, skipped = tests("failed", "error"), tests("skipped", "xfailed")
    print(f"{len(tests('passed') - failed)} passed, {len(failed)} failed"
          + (f", {len(skipped)} skipped" if skipped else ""))


@pytest.fixture(scope="session")
def full(request):
    return request.config.option.full


@pytest.fixture(scope="session")
def sample(request):
    """The source of this run's choices: see support.sample.Sample."""
    return request.config.option.sample


@pytest.fixture(scope="session")
def tree(request):
    """The installed Verbena: see support.tree.Tree."""
    return Tree(request.config.option.build.resolve())


@pytest.fixture(scope="session")
def trees(tree):
    """Gives the build of a name: "asan" or "tsan", made on first use, or "" for the ordinary one. "mpich" and
    "ompi" give that with another MPI's compiler wrappers: see support.other_abis.OtherAbi."""
    @functools.cache
    def build(name):
        return commands.run(SOURCE / "dev", "build", name, env={"BUILD_DIR": tree.build}, timeout=1800,
                            status=None, tidy=False)

    other_abi = functools.cache(functools.partial(OtherAbi, tree))

    def named(name):
        if name in DEBIAN:
            return other_abi(name)
        if name and build(name).returncode != 0:
            pytest.fail(f"./dev build {name} failed:\n{build(name).stderr}", pytrace=False)
        return Tree(tree.build / name, *SANITIZERS[name]) if name else tree

    return named


@pytest.fixture
def model(tree):
    """Runs commands on the adapter model: see support.model.Model."""
    with tempfile.TemporaryDirectory(prefix="adapter-model.", dir=commands.SHARED_MEMORY) as folder:
        os.chmod(folder, 0o777)
        yield Model(tree, tree.build / "tests/adapter/.libs/libadapter_model.so", Path(folder))


@pytest.fixture(scope="session")
def gpu_model(tree):
    """Runs commands on the model of the CUDA driver: see support.gpu_model.GpuModel."""
    return GpuModel(tree)


@pytest.fixture(scope="session")
def _lab(tree):
    cluster = Lab(tree)
    yield cluster
    cluster.down()


@pytest.fixture
def lab(_lab):
    """Two running Soft-RoCE nodes: see support.lab.Lab."""
    _lab.ensure_up()
    return _lab


@pytest.fixture(scope="session")
def slurm(tree):
    """Like tree.run, inside a new one-node Slurm cluster. That takes seconds to start: pass it a script."""
    script = SOURCE / "tools/with-slurm"
    trial = tree.run(script, "--check", status=None)
    if trial.returncode != 0:
        commands.cannot_run(trial.stderr.strip())
    return lambda *command, timeout=120, **options: tree.run(script, *command, timeout=timeout, **options)
