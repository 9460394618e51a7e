"""Runs a command under a time limit, and checks that it leaves nothing behind."""

import contextlib
import os
import secrets
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

SHARED_MEMORY = Path("/dev/shm")
SECONDS_TO_TIDY = 5


@dataclass
class Result:
    returncode: int
    stdout: str
    stderr: str
    seconds: float


def wait_until(condition, seconds=20):
    """Returns whether the condition came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _processes_with(name, text):
    """The ids of the processes whose file /proc/ID/name holds the text."""
    found = []
    for process in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if text.encode() in Path("/proc", process, name).read_bytes():
                found.append(int(process))
    return found


def _shorten(text, limit=6000):
    return text if len(text) <= limit else f"{text[:limit // 2]}\n[...]\n{text[-limit // 2:]}"


class Job:
    """A running command. A mark in its environment finds all that it starts, even in other sessions."""

    def __init__(self, *command, env=None, cwd=None, stdin=subprocess.DEVNULL, **options):
        settings = {name: str(value) for name, value in (env or {}).items() if value is not None}
        inherited = {name: value for name, value in os.environ.items() if name not in (env or {})}
        self.command = [str(word) for word in command]
        self._text = shlex.join([f"{name}={value}" for name, value in settings.items() if name != "PATH"]
                                + self.command)
        self._mark = secrets.token_hex(12)
        self._temporary = tempfile.TemporaryDirectory(prefix="test.")
        os.chmod(self._temporary.name, 0o1777)
        self._shared_before = set(SHARED_MEMORY.iterdir())
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            self.command, cwd=cwd, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
            errors="replace", start_new_session=True,
            env={**inherited, "TMPDIR": self._temporary.name, **settings, "TEST_JOB": self._mark}, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._temporary.cleanup()

    def processes(self):
        return _processes_with("environ", self._mark)

    def kill(self):
        """Ends whatever still runs. SIGTERM comes first, so that a launcher can tidy up."""
        if self.process.poll() is None:
            self.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(5)
        for process in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        self.process.wait()

    def finish(self, *, timeout=60, status=0, input=None, tidy=True):
        """Waits for the end. `status` is the exit status wanted, "failure" for any but 0, or None for any."""
        __tracebackhide__ = True
        try:
            stdout, stderr = self.process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            stdout, stderr = self.process.communicate()
            fault = f"still ran after {timeout} seconds"
        else:
            fault = self._wrong_status(status)
        result = Result(self.process.returncode, stdout, stderr, time.monotonic() - self._started)
        if not fault and tidy and not wait_until(lambda: not self._leftovers(), SECONDS_TO_TIDY):
            fault = f"left behind {', '.join(self._leftovers())}"
        if fault:
            output = f"--- stdout\n{_shorten(stdout)}--- stderr\n{_shorten(stderr)}"
            pytest.fail(f"{fault}: {self._text}\n{output}", pytrace=False)
        return result

    def _wrong_status(self, wanted):
        actual = self.process.returncode
        right = actual != 0 if wanted == "failure" else wanted in (None, actual)
        return None if right else f"exit status {actual}, not {wanted}"

    def _leftovers(self):
        # A file that some process maps belongs to another job on this machine.
        shared = [path for path in set(SHARED_MEMORY.iterdir()) - self._shared_before
                  if "verbena" in path.name and not _processes_with("maps", str(path))]
        files = shared + list(Path(self._temporary.name).iterdir())
        return [f"process {process}" for process in self.processes()] + [str(path) for path in files]


def run(*command, timeout=60, status=0, input=None, tidy=True, **options):
    """Runs a Job to its end. A value of None in `env` removes the variable."""
    __tracebackhide__ = True
    if input is not None:
        options["stdin"] = subprocess.PIPE
    with Job(*command, **options) as job:
        return job.finish(timeout=timeout, status=status, input=input, tidy=tidy)


def cannot_run(reason):
    """For a test that needs what this machine lacks. CI must lack nothing."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"cannot run: {reason}", pytrace=False)
    pytest.skip(reason)


def install_packages(purpose):
    """Those that only some of the full tests need."""
    script = Path(__file__).resolve().parents[2] / "tools/install-packages"
    if run(script, purpose, status=None, timeout=1800, tidy=False).returncode != 0:
        cannot_run(f"the packages for {purpose} could not be installed")
