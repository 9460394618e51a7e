"""What the tests of the launcher share."""

import contextlib
import os
import re
import select
import shutil
from pathlib import Path

from support.commands import cannot_run

SIMULATED = ["--launcher", "local"]

# Stands in for ssh: a banner on both streams, a bare environment, another directory, and a shell that
# takes the command apart again. It notes which host reached which.
AGENT = """#!/bin/sh
echo "${AGENT_HOST:-head} $1" >>"$0.log"
host=$1
shift
case $host in
*down) echo "ssh: connect to host $host port 22: No route to host" >&2; exit 255 ;;
*silent) exec sleep 100 ;;
esac
printf 'Welcome to %s!\\n--verbena\\n\\377' "$host"
echo 'Authorised users only' >&2
cd / && exec env -i AGENT_HOST="$host" TEST_JOB="$TEST_JOB" PATH=/usr/bin:/bin sh -c "$*"
"""

# Stands in for srun, and runs every node's daemon here.
# Like srun, it takes a list of nodes with a slash for a file, and keeps no order. The daemon of a node
# named *silent never starts, and that of *late starts after the file `go` appears.
SRUN = """#!/bin/bash
echo $# $(wc -c <<<"$*") >>"$0.log"
env >"$0.env"
for word; do [[ $word != --nodelist=* ]] || list=${word#*=}; done
[[ $list != */* ]] || list=$(<"$list")
trap 'kill -ALRM $(jobs -p) 2>/dev/null; exit 143' TERM
for node in $(tr , '\\n' <<<"$list" | sort -r); do
    (
        case $node in
        *silent) exec sleep 100 ;;
        *late) until [ -e "${0%/*}/go" ]; do sleep 0.05; done ;;
        esac
        SLURM_LAUNCH_NODE_IPADDR=127.0.0.1 SLURMD_NODENAME=$node exec "${@: -2}"
    ) </dev/null &
done
wait
"""


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def agent(folder):
    """mpirun's arguments for reaching hosts through the stand-in for ssh."""
    return ["--launch-agent", script(folder / "agent", AGENT)]


def allocation(tree, folder, nodes, **more):
    script(folder / "srun", SRUN)
    return {"SLURM_JOB_ID": 1, "SLURM_JOB_NODELIST": nodes, "PATH": f"{folder}:{tree.env['PATH']}",
            "VERBENA_LAUNCH_FANOUT": 2, "VERBENA_TCP_INTERFACES": "lo", **more}


def require(tree, wrapper):
    if tree.run(*wrapper.split(), "true", status=None).returncode != 0:
        cannot_run(f"{wrapper} is not permitted")


def hydra():
    """MPICH's launcher."""
    return shutil.which("mpiexec.hydra") or cannot_run("MPICH's mpiexec.hydra is not installed")


def scenario(tree):
    return tree.compile("tests/launch/scenario.c")


def described(text):
    """The lines that the scenario prints by default, as dictionaries in rank order."""
    rows = [dict(re.findall(r"(\w+)=(\S+)", line)) for line in text.splitlines() if line.startswith("rank=")]
    return sorted(rows, key=lambda row: int(row["rank"]))


def read_line(stream, seconds=30):
    """Reads past the stream's buffer, so that the rest is still there for Job.finish."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([stream], [], [], seconds)[0], f"no line came after {line!r}"
        byte = os.read(stream.fileno(), 1)
        assert byte, f"the output ended after {line!r}"
        line += byte
    return line.decode()


def await_ranks(job, count):
    """The process ids of the ranks, once each has printed "ready RANK ID"."""
    ready = dict(map(int, read_line(job.process.stdout).split()[1:]) for _ in range(count))
    return [ready[rank] for rank in range(count)]


def status_field(process, name):
    """A field of /proc/ID/status, or None once the process has gone."""
    with contextlib.suppress(OSError):
        return re.search(rf"^{name}:\s*(\S+)", Path(f"/proc/{process}/status").read_text(), re.M)[1]
    return None


def parent(process):
    return int(status_field(process, "PPid"))


def is_dead(process):
    return status_field(process, "State") in (None, "Z")


def under_switches(folder, switches):
    """A wrapper that gives each rank what Slurm would, or nothing where its switch is "-"."""
    return script(folder / "slurmd", f"""#!/bin/bash
switches=({" ".join(switches)})
leaf=${{switches[$PMIX_RANK]}}
[ $leaf = - ] || export SLURM_TOPOLOGY_ADDR=top.$leaf.n$PMIX_RANK.test
[ $leaf = - ] || export SLURM_TOPOLOGY_ADDR_PATTERN=switch.switch.node
exec "$@"
""")
