"""Measures what a large job costs mpirun and a daemon, by simulation. Run it after ./dev build.

mpirun is real, and believes that it is in a Slurm allocation. So is the daemon of the first node, which has
the largest subtree; its ranks are real PMIx clients. This script plays all the other daemons over loopback.
They call back all at once, and send what a daemon sends for ranks that start, pass two fences and exit. No
rank writes output or looks up an address. Each size runs a second time, with SIGQUIT between the fences and
a stall report from every simulated rank.
"""
import argparse
import asyncio
import contextlib
import json
import os
import re
import shlex
import signal
import socket
import struct
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
BIN = Path(os.environ.get("BUILD_DIR", SOURCE / "build")) / "install/bin"

# From utils/mpirun/tree/protocol.h, callback.h and job/spec.h.
PROTOCOL = (SOURCE / "utils/mpirun/tree/protocol.h").read_text()
TYPES = re.findall(r"^    MESSAGE_(\w+),", PROTOCOL, re.M)
MARKER = "\n{}\n".format(*re.findall(r'PROTOCOL_MARKER "\\n(.*)\\n"', PROTOCOL)).encode()
LEVELS = len(re.findall(r"^    LEVEL_\w+,", (SOURCE / "utils/mpirun/job/spec.h").read_text(), re.M))
HEAD, NEIGHBOUR, REAL_NODE, FANOUT = 0, 0x7ffffffe, 1, 16
HEADER = struct.Struct("<4I")
IDENTITY = struct.Struct("=256s 256x 2Q 16s I 16s 2H 184x")  # name, network stack, tokens, and one listener
TOKENS = bytes(range(16))
CALLS_AT_ONCE = 900  # within the usual limit on open files

CALLS = "last MPI calls: MPI_Allreduce, MPI_Send, MPI_Recv\n"
STACK = f"1234 {'ab' * 20} /home/user/solver\n2345\n3456\n27249 {'cd' * 20} /lib/libc.so.6\n27304\n"

SRUN = """#!/bin/bash
echo "$VERBENA_CALLBACK" >"$0.new" && mv "$0.new" "$0.callback"
SLURM_LAUNCH_NODE_IPADDR=127.0.0.1 SLURMD_NODENAME=n1 exec "${@: -2}"
"""


@dataclass
class Figures:
    ranks: int
    nodes: int
    mpirun_kib: int = 0
    mpirun_cpu_seconds: float = 0
    mpirun_peak_files: int = 0
    mpirun_connections: int = 0
    daemon_kib: int = 0
    messages_up: int = 0  # from the simulated daemons, but for heartbeats
    job_bytes: int = 0
    output_credit: int = 0  # of the simulated daemons
    stall_report: str = ""


def numbers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def string(text: str) -> bytes:
    return numbers(len(text) + 1) + text.encode() + b"\0"


def network_stack() -> tuple[int, int]:
    """As vb_network_stack_own computes it."""
    boot = 0
    for letter in Path("/proc/sys/kernel/random/boot_id").read_bytes():
        boot = (boot * 131 + letter) % 2**64
    return boot, os.stat("/proc/self/ns/net").st_ino


def peak_kib(process: int) -> int:
    """0 once the process has exited."""
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())))


def only_child(process: int) -> int:
    return int(Path(f"/proc/{process}/task/{process}/children").read_text())


class Subtree:
    """The simulated daemons behind one link."""

    def __init__(self, job: "Simulation", root: int, writer: asyncio.StreamWriter) -> None:
        self.job, self.root, self.writer = job, root, writer
        self.nodes: list[int] = []
        self.fences = 0

    def send(self, kind: str, node: int, bodies: list[bytes]) -> None:
        number = TYPES.index(kind)
        self.writer.write(b"".join(HEADER.pack(len(body), number, node, HEAD) + body for body in bodies))
        self.job.figures.messages_up += len(bodies)

    async def send_for_ranks(self, kind: str, fields: bytes = b"") -> None:
        for node in self.nodes:
            self.send(kind, node, [numbers(0, rank) + fields for rank in self.job.ranks_of(node)])
            await asyncio.sleep(0)

    def send_process_ids(self) -> None:
        for node in self.nodes:
            ranks = self.job.ranks_of(node)
            entries = (numbers(rank, 1000 + rank) + string("" if rank > ranks[0] else "/home/user/solver")
                       for rank in ranks)
            self.send("PROCESS_IDS", node, [numbers(0) + b"".join(entries)])

    def enter_fence(self) -> None:
        for node in self.nodes:
            self.send("FENCE", node, [numbers(0, 0)])

    async def handle(self, kind: str, body: bytes) -> None:
        if kind in ("SETUP", "DIAL_DAEMON"):
            self.nodes.append(struct.unpack_from("<I", body)[0])
            self.send("HELLO", self.nodes[-1], [numbers(*[1] * LEVELS)])
        elif kind == "HEARTBEAT":
            self.writer.write(HEADER.pack(0, TYPES.index(kind), self.root, NEIGHBOUR))
        elif kind == "OUTPUT_CREDIT":
            self.job.figures.output_credit += struct.unpack("<I", body)[0]
        elif kind == "JOB":
            self.job.figures.job_bytes = len(body)
            self.send_process_ids()
            await self.send_for_ranks("RANK_INIT", numbers(0))
            self.enter_fence()
        elif kind == "REQUEST_STALL_REPORTS":  # a request of kind 2, awaiting rank 0
            awaited = string("a message from rank 0 with tag 7 on MPI_COMM_WORLD\n")
            await self.send_for_ranks("REQUEST", numbers(1, 2, 1, 5) + string("MPI_Recv") + awaited
                                      + string("") + numbers(1, 0) + string(CALLS) + string(STACK))
        elif kind == "FENCE_RELEASE":
            self.fences += 1
            if self.fences == 1:
                self.job.running.set()
            else:
                await self.send_for_ranks("RANK_FINALIZE")
                await self.send_for_ranks("EXITED", numbers(1, 0))

    async def serve(self, reader: asyncio.StreamReader) -> None:
        self.writer.write(MARKER)
        while True:
            length, kind, _, _ = HEADER.unpack(await reader.readexactly(HEADER.size))
            if TYPES[kind] == "FINISH":
                self.job.sample()
                self.writer.close()
                return
            await self.handle(TYPES[kind], await reader.readexactly(length))


class Simulation:
    def __init__(self, ranks: int, per_node: int, folder: Path) -> None:
        self.figures = Figures(ranks, -(-ranks // per_node))
        self.per_node, self.folder = per_node, folder
        self.stack = network_stack()
        self.subtrees: list[Subtree] = []
        self.calls = asyncio.Semaphore(CALLS_AT_ONCE)
        self.running = asyncio.Event()
        self.mpirun = 0

    def ranks_of(self, node: int) -> range:
        return range((node - 1) * self.per_node, min(node * self.per_node, self.figures.ranks))

    def sample(self) -> None:
        """The kernel keeps the peaks of memory. That of open files is the most that a sample has seen."""
        figures = self.figures
        with contextlib.suppress(OSError, ValueError):
            figures.mpirun_kib = max(figures.mpirun_kib, peak_kib(self.mpirun))
            files = len(os.listdir(f"/proc/{self.mpirun}/fd"))
            figures.mpirun_peak_files = max(figures.mpirun_peak_files, files)
            ticks = Path(f"/proc/{self.mpirun}/stat").read_text().split()[13:15]
            figures.mpirun_cpu_seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            figures.daemon_kib = max(figures.daemon_kib, peak_kib(only_child(only_child(self.mpirun))))

    async def keep_sampling(self) -> None:
        while True:
            self.sample()
            await asyncio.sleep(0.005)

    async def call_mpirun(self, callback: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Like a daemon, it calls again if mpirun drops it for being slow to show the token."""
        port, request_token, reply_token = callback.split(":")
        while True:
            reader, writer = await asyncio.open_connection("127.0.0.1", int(port))
            writer.write(b"!VBRUN01" + bytes.fromhex(request_token))
            with contextlib.suppress(ConnectionError, asyncio.IncompleteReadError):
                await reader.readexactly(len(reply_token) // 2)
                return reader, writer
            writer.close()

    async def play_daemon(self, node: int, callback: str) -> None:
        parent = (node - 1) // FANOUT
        listener = socket.create_server(("127.0.0.1", 0)) if parent == REAL_NODE else None
        address = socket.inet_pton(socket.AF_INET6, "::ffff:127.0.0.1")
        own_port = socket.htons(listener.getsockname()[1]) if listener else 0
        async with self.calls:
            reader, writer = await self.call_mpirun(callback)
            writer.write(IDENTITY.pack(f"n{node}".encode(), *self.stack, TOKENS, 1, address, own_port, 1))
            await reader.readexactly(1)
        if parent != HEAD:
            writer.close()
        if listener:
            with listener:
                listener.setblocking(False)
                connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            reader, writer = await asyncio.open_connection(sock=connection)
            await reader.readexactly(16)
            writer.write(TOKENS[8:])
            await reader.readexactly(1)
        if parent in (HEAD, REAL_NODE):
            self.subtrees.append(Subtree(self, node, writer))
            await self.subtrees[-1].serve(reader)

    async def direct(self, errors: asyncio.StreamReader, stall: bool) -> None:
        """Holds the job between its fences."""
        await self.running.wait()
        files = Path(f"/proc/{self.mpirun}/fd").iterdir()
        self.figures.mpirun_connections = sum(file.readlink().name.startswith("socket:") for file in files)
        if stall:
            os.kill(self.mpirun, signal.SIGQUIT)
            await errors.readuntil(b"what the ranks wait for\n")
            self.figures.stall_report = (await errors.readline()).decode().strip()
        for subtree in self.subtrees:
            subtree.enter_fence()

    async def run(self, stall: bool) -> Figures:
        srun, callback = self.folder / "srun", self.folder / "srun.callback"
        srun.write_text(SRUN)
        srun.chmod(0o755)
        callback.unlink(missing_ok=True)
        nodes = self.figures.nodes
        environment = {"PATH": f"{self.folder}:/usr/bin:/bin", "VERBENA_TCP_INTERFACES": "lo",
                       "SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": f"n[1-{nodes}]",
                       "SLURM_TASKS_PER_NODE": f"{self.per_node}(x{nodes})"}
        mpirun = await asyncio.create_subprocess_exec(
            BIN / "mpirun", "-n", str(self.figures.ranks), self.folder / "rank", env=environment,
            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
        assert mpirun.stderr
        self.mpirun = mpirun.pid
        sampler = asyncio.create_task(self.keep_sampling())
        try:
            while not callback.exists() and mpirun.returncode is None:
                await asyncio.sleep(0.01)
            text = callback.read_text().strip()
            await asyncio.gather(self.direct(mpirun.stderr, stall),
                                 *(self.play_daemon(node, text) for node in range(REAL_NODE + 1, nodes + 1)))
            await mpirun.wait()
        finally:
            sampler.cancel()
            if mpirun.returncode is None:
                mpirun.terminate()
            if await mpirun.wait() != 0:
                raise RuntimeError(f"mpirun failed:\n{(await mpirun.stderr.read()).decode()}")
        return self.figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ranks", nargs="*", type=int, default=[1000, 10000, 100000])
    parser.add_argument("--per-node", type=int, default=128)
    arguments = parser.parse_args()
    if min(arguments.ranks) <= arguments.per_node:
        parser.error("a job needs at least two nodes")
    with tempfile.TemporaryDirectory() as folder:
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "pmix"], text=True)
        subprocess.run(["cc", SOURCE / "tests/launch/pmix_rank.c", "-o", Path(folder, "rank"),
                        *shlex.split(flags)], check=True)
        for ranks in arguments.ranks:
            for stall in (False, True):
                figures = asyncio.run(Simulation(ranks, arguments.per_node, Path(folder)).run(stall))
                print(json.dumps(asdict(figures)), flush=True)


if __name__ == "__main__":
    main()
