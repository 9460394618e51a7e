"""The tree of daemons: its shape, its size, and who may talk to it."""

import os
import random
import re
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from support.commands import cannot_run
from support.launching import SIMULATED, scenario, agent, await_ranks, described, read_line, script

NOBODY = 65534


def test_daemons_start_daemons(tree, tmp_path):
    result = tree.mpirun(*agent(tmp_path), "-H", "me@n1,n[2-7],unused", "-n", 7, scenario(tree),
                         env={"VERBENA_LAUNCH_FANOUT": 2})
    assert [(row["host"], row["sum"]) for row in described(result.stdout)] == [
        (f"n{i}", "21") for i in range(1, 8)]
    assert sorted((tmp_path / "agent.log").read_text().splitlines()) == [
        "head me@n1", "head n2", "me@n1 n3", "me@n1 n4", "n2 n5", "n2 n6", "n3 n7"]


def test_this_machine_needs_no_agent_under_any_of_its_names(tree, tmp_path):
    result = tree.mpirun(*agent(tmp_path), "-H", f"localhost,{socket.gethostname()}", scenario(tree))
    assert [row["local"] for row in described(result.stdout)] == ["2", "2"]
    assert not (tmp_path / "agent.log").exists()


def test_512_ranks_on_64_nodes(tree):
    with tree.start("mpirun", *SIMULATED, "-H", "n[1-64]:8", scenario(tree), "count",
                    stdin=subprocess.PIPE) as job:
        total, most_connections = map(int, read_line(job.process.stdout, 120).split())
        assert total == 511 * 512 // 2 and most_connections <= 32
        launchers = [process for process in job.processes()
                     if Path(f"/proc/{process}/exe").resolve().name == "mpirun"]
        assert len(launchers) == 1 + 2 * 64
        for process in launchers:
            assert sum(file.readlink().name.startswith("socket:")
                       for file in Path(f"/proc/{process}/fd").iterdir()) <= 32
        job.finish(input="\n", timeout=120)


def variables_of(process):
    pairs = Path(f"/proc/{process}/environ").read_bytes().decode(errors="replace").split("\0")
    return dict(pair.split("=", 1) for pair in pairs if "=" in pair)


def test_another_user_can_neither_look_in_nor_join(tree):
    if os.geteuid() != 0:
        cannot_run("acting as another user needs root")
    stranger = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": "/"}
    with tree.start("mpirun", "-n", 2, scenario(tree), "hang", "ring") as job:
        rank = await_ranks(job, 2)[0]
        variables = variables_of(rank)
        secret = variables["PMIX_NAMESPACE"].split(".")[1]
        assert len(secret) == 32 and not list(Path(variables["TMPDIR"]).iterdir())
        for process in job.processes():
            assert secret.encode() not in Path(f"/proc/{process}/cmdline").read_bytes()
        memory = [file for file in Path(f"/proc/{rank}/fd").iterdir() if "memfd" in str(file.readlink())]
        assert memory
        for path in [f"/proc/{rank}/environ", *memory]:
            assert "Permission denied" in tree.run("cat", path, status=1, **stranger).stderr

        # The server's address is no secret. A guessed namespace does not get in, even as the same user.
        assert re.search(r";tcp4://127\.0\.0\.1:\d+$", variables["PMIX_SERVER_URI3"])
        guess = {name: value for name, value in variables.items() if name.startswith("PMIX_")}
        guess["PMIX_NAMESPACE"] = "verbena." + "0" * 32
        result = tree.run(scenario(tree), env=guess, status="failure")
        assert "does not answer" in result.stderr
        assert job.process.poll() is None
        job.process.terminate()
        job.finish(status=143)


def frame(kind, to, body, sender=0):
    return struct.pack("<4I", len(body), kind, sender, to) + body


def string(text):
    return struct.pack("<I", len(text) + 1) + text + b"\0"


def random_body(chance):
    """Mostly small numbers, which pass for a job and a rank, so that the later fields are reached too."""
    fields = [struct.pack("<I", number) for number in (0, 0, 0, 0, 1, 1, 2, 5, 0xffffffff)]
    fields.append(string(b"word"))
    return b"".join(chance.choice([*fields, chance.randbytes(4)]) for _ in range(chance.randrange(9)))


SETUP = frame(0, 0x7ffffffe, struct.pack("<7I", 1, 2, 60, 20, 1, 0, 0) + string(b"a") + string(b"/nowhere")
              + struct.pack("<I", 0))


@pytest.mark.parametrize("seed", range(3))
def test_a_daemon_survives_random_messages(tree, full, seed):
    """It may refuse them and exit, but never by a signal."""
    chance = random.Random(seed)
    for _ in range(300 if full else 15):
        noise = frame(chance.randrange(28), chance.choice([0, 1, 3, 0x7fffffff, chance.getrandbits(32)]),
                      random_body(chance))
        messages = SETUP * chance.choice([0, 1, 1, 1]) + noise
        daemon = subprocess.run([tree.bin / "mpirun", "--daemon"], input=messages,
                                capture_output=True, timeout=20, check=False)
        assert daemon.returncode in (0, 1) and b"signal" not in daemon.stderr, noise.hex()


@pytest.mark.parametrize("seed", range(3))
def test_mpirun_survives_random_messages(tree, full, tmp_path, seed):
    """A stand-in for a daemon sends HELLO, lets the job start, sends random messages and exits."""
    protocol = (tree.source / "utils/mpirun/tree/protocol.h").read_text()
    kinds = re.findall(r"^    MESSAGE_(\w+),", protocol, re.M)
    marker = re.search(r'PROTOCOL_MARKER "\\n(.*)\\n"', protocol)[1]
    greeting = f"\n{marker}\n".encode() + frame(kinds.index("HELLO"), 0, struct.pack("<I", 1) * 16, sender=1)
    stand_in = script(tmp_path / "agent", '#!/bin/sh\nexec cat "$0.says"\n')
    chance, endings = random.Random(seed), []
    for _ in range(300 if full else 15):
        noise = b"".join(frame(chance.randrange(kinds.index("HELLO"), len(kinds)), 0, random_body(chance),
                               sender=chance.choice([1] * 8 + [0, 2])) for _ in range(3))
        (tmp_path / "agent.says").write_bytes(greeting + noise)
        result = subprocess.run([tree.bin / "mpirun", "--launch-agent", stand_in, "-H", "a:2", "true"],
                                stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=False)
        assert result.returncode >= 0, noise.hex()
        endings.append(result.stderr)
    assert any(b"lost the daemon on a" in ending for ending in endings)
