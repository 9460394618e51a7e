"""Runs the linters on the files named, or on all that git tracks, and prints what they find."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path, PurePath

import layers
import links

ROOT = Path(__file__).resolve().parents[1]


def output_of(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def project_files(names: list[str]) -> list[Path]:
    listing = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *names)
    return [path for path in map(Path, listing.split("\0")) if path.is_file()]


def is_shell(path: Path) -> bool:
    with path.open("rb") as file:
        first_line = file.readline()
    return path.suffix == ".sh" or (first_line.startswith(b"#!") and first_line.rstrip().endswith(b"sh"))


def compiler_flags(build: Path) -> list[str]:
    """The build's own preprocessor flags, with its relative paths made absolute."""
    printed = output_of("make", "--silent", "-C", str(build), "print-cppflags")
    flags = shlex.split(printed.splitlines()[-1])  # Before it, make may have configured anew.
    return ["-std=gnu11", "-I", "tests/mpi",
            *(f"-I{build / flag[2:]}" if flag.startswith("-I") else flag for flag in flags)]


def commands(files: list[Path], build: Path) -> Iterator[list[str]]:
    c_files = [str(path) for path in files if path.suffix in (".c", ".h", ".cpp", ".hpp")]
    python_files = [path for path in files if path.suffix == ".py"]
    typed_files = [str(path) for path in python_files if path.parts[0] != "tests"]
    batches = [
        (["clang-format", "--dry-run", "--Werror"], c_files),
        (["shellcheck"], [str(path) for path in files if is_shell(path)]),
        ([sys.executable, "-m", "flake8"], [str(path) for path in python_files]),
        ([sys.executable, "-m", "mypy", "--strict", f"--cache-dir={build}/mypy"], typed_files),
    ]
    yield from (command + names for command, names in batches if names)
    flags = compiler_flags(build)
    yield from (["clang-tidy", "--quiet", name, "--", *flags] for name in c_files if name.endswith(".c"))


def generated_files() -> dict[PurePath, str]:
    """What the generator writes into a build folder. A real one may also hold what it wrote earlier."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-B", "-m", "generator", folder]
        subprocess.run(command, cwd=ROOT / "src/bindings", check=True)
        return {path.relative_to(folder): path.read_text() for path in Path(folder).rglob("*.[ch]")}


def layout_violations(files: list[Path]) -> Iterator[str]:
    """These checks read the whole project. Each complaint begins with a file or a folder, and is left out
    unless that is, or holds, one of `files`."""
    texts = {PurePath(path): path.read_text(errors="replace") for path in project_files([])}
    generated = generated_files()
    wanted = {*files, *(parent for path in files for parent in path.parents), *generated}
    for text in chain(layers.violations(texts, generated), links.violations(texts)):
        if PurePath(text.partition(":")[0]) in wanted:
            yield text


def complaint(command: list[str]) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    return "" if result.returncode == 0 else result.stdout or f"{command[0]} failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a finished build, for its headers")
    parser.add_argument("files", nargs="*", help="files or folders")
    arguments = parser.parse_args()
    names = [os.path.abspath(name) for name in arguments.files]
    os.chdir(ROOT)
    files = project_files(names)
    if not files:
        parser.error("none of those files belongs to the project")
    complaints = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for text in chain(layout_violations(files), pool.map(complaint, commands(files, arguments.build))):
            if text:
                print(text, flush=True)
                complaints += 1
    print(f"{len(files)} files checked, {complaints} complaints")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
