"""The Soft-RoCE cluster of tools/rdma-lab."""

import os
import shlex
import subprocess
from pathlib import Path

from support import commands
from support.tree import SOURCE

SCRIPT = SOURCE / "tools/rdma-lab"
NODES = ["node0", "node1"]


class Lab:
    """Two nodes, booted on first use. A lab that was up already is used as it is, and left up."""

    def __init__(self, tree):
        self.tree = tree
        self.nodes = NODES
        self.folder = Path(os.environ.get("LAB_DIR", tree.build / "lab"))
        self.share = self.folder / "share"
        self._booted_here = False
        self._fresh = False
        self._fault = None

    def _script(self, *arguments):
        return subprocess.run([SCRIPT, *arguments], env={**os.environ, "LAB_DIR": str(self.folder)},
                              stdin=subprocess.DEVNULL, text=True, capture_output=True, check=False)

    def ensure_up(self):
        if not self._fault and self._script("status", *NODES).returncode != 0:
            self._booted_here = self._fresh = True
            booted = self._script("up", str(len(NODES)))
            if booted.returncode != 0:
                self._fault = booted.stderr.strip() or "the lab did not boot"
        if self._fault:
            commands.cannot_run(self._fault)
        if not self._fresh:
            self._script("refresh")
            self._fresh = True

    def down(self):
        if self._booted_here:
            self._script("down")

    def kill(self, node):
        """Cuts a node's power. The next test gets a newly booted lab."""
        self._script("kill", node)

    def _command(self, node, command, env):
        settings = {"PATH": f"{self.tree.bin}:/usr/sbin:/usr/bin:/sbin:/bin", **(env or {})}
        exports = shlex.join(f"{name}={value}" for name, value in settings.items())
        line = command if isinstance(command, str) else shlex.join(map(str, command))
        return ["env", f"LAB_DIR={self.folder}", SCRIPT, "run", node, f"export {exports}; {line}"]

    def start(self, node, command, *, env=None):
        """Like run, but gives a commands.Job for a `with` statement."""
        return commands.Job(*self._command(node, command, env), cwd=self.share)

    def run(self, node, command, *, env=None, timeout=180, status=0):
        """Runs a shell line, or a list of words, on a node. Its standard error is merged into stdout."""
        __tracebackhide__ = True
        with self.start(node, command, env=env) as job:
            return job.finish(timeout=timeout, status=status)

    def mpirun(self, *arguments, **options):
        """Runs mpirun on node0."""
        __tracebackhide__ = True
        return self.run(NODES[0], [self.tree.bin / "mpirun", *arguments], **options)

    @staticmethod
    def hosts(*slots):
        """mpirun's arguments for so many ranks on each node."""
        hosts = ",".join(f"{node}:{count}" for node, count in zip(NODES, slots) if count)
        return ["--host", hosts, "-n", sum(slots)]
