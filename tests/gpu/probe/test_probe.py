"""The probe of the CUDA driver: on the model, and on a GPU if there is one."""

import difflib
import re
from pathlib import Path

import pytest

NO_GPU = 77
SECTIONS = re.findall(r'\{"([\w-]+)", probe_', (Path(__file__).parent / "main.c").read_text())


@pytest.fixture
def probe(tree):
    return tree.build / "tests/gpu/probe/probe"


def test_all_that_is_relied_on_holds_on_the_model(gpu_model, probe):
    said = gpu_model.run(probe).stdout
    assert len(SECTIONS) > 10 and set(re.findall(r"^([\w-]+): holds: ", said, re.MULTILINE)) == set(SECTIONS)


@pytest.mark.parametrize("settings, section, line", [
    ({"break": "kernel"}, "kernels", "DOES NOT HOLD: a kernel reaches device memory"),
    ({"break": "ipc"}, "ipc", "DOES NOT HOLD: handles open at the starts"),
    ({"fail": "cuMemAlloc:2"}, "reuse", "BROKE OFF: device: OUT_OF_MEMORY"),
])
def test_a_wrong_driver_is_found_out(gpu_model, probe, settings, section, line):
    assert f"{section}: {line}" in gpu_model.run(probe, section, env=settings, status=1).stdout


def test_a_driver_may_lack_the_newer_kinds_of_memory(gpu_model, probe):
    said = gpu_model.run(probe, "pointers", "reuse", "vmm", "host-access", "copies", "rows",
                         env=dict(fail="cuMemAllocAsync,cuMemCreate")).stdout
    assert "there is no pool memory: NOT_SUPPORTED" in said


def test_no_gpu(gpu_model, probe):
    assert "NO_DEVICE" in gpu_model.run(probe, env=dict(devices=0), status=NO_GPU).stderr


@pytest.mark.full
def test_all_that_is_relied_on_holds_on_a_gpu(tree, gpu_model, probe, capsys):
    real = tree.run(probe, status=None, timeout=600)
    if real.returncode == NO_GPU:
        pytest.skip(real.stderr.strip())  # Even in CI, which has no GPU.
    modelled = gpu_model.run(probe).stdout
    with capsys.disabled():
        print(*difflib.unified_diff(modelled.splitlines(), real.stdout.splitlines(), "model", "GPU", n=0,
                                    lineterm=""), sep="\n")
    assert real.returncode == 0, real.stdout + real.stderr
