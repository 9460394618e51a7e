"""A hung job on a real Slurm leaves its report in its log."""

import pytest

from support.stacks import FOLDER, faults, frames, line, lines, section


@pytest.fixture(scope="module", params=["quit", pytest.param("limit", marks=pytest.mark.full)])
def jobs(request, tree, slurm, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    slurm(FOLDER / "batch-jobs", request.param, faults(tree), tree.compile(FOLDER / "faults.f90", "-O0"),
          cwd=folder, timeout=300)
    return request.param, folder


def report(jobs, name):
    how, folder = jobs
    log = (folder / f"{name}.log").read_text()
    assert (folder / f"{name}.state").read_text() == {"quit": "RUNNING\n", "limit": "TIMEOUT\n"}[how], log
    assert log.count("asked by SIGQUIT") == (how == "quit"), log
    assert log.count("Slurm's time limit") == (how == "limit"), log
    return log


@pytest.mark.parametrize("name", ["mpirun", "pmix", "pmi2"])
def test_the_log_has_one_merged_report(jobs, name):
    log = report(jobs, name)
    assert "  ranks 1-2: in MPI_Barrier for" in log and "  rank 0 on localhost: outside MPI" in log
    assert frames(section(log, "ranks 1-2 in MPI_Barrier")) == lines("barrier", "hang")
    assert frames(section(log, "rank 0 outside MPI")) == lines("sleep", "outside", "hang")


@pytest.mark.parametrize("name", ["mpirun-fortran", "pmix-fortran"])
def test_gfortrans_runtime_does_not_end_the_job(jobs, name):
    assert line("receive", "faults.f90") in section(report(jobs, name), "ranks 0-2 in MPI_Recv")


def test_a_crash_under_srun_has_its_lines(jobs):
    assert frames((jobs[1] / "crash.log").read_text())[:4] == lines("store", "update", "fail", "main")
