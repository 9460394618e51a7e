"""What the tests of the launcher's fault tolerance share."""

import re
import shutil

FT = ["--with-ft", "ulfm"]


def client(tree, *flags):
    """tests/faults/launcher_client.c, linked with the library's internal archive."""
    archive = tree.build / ".libs/libverbena.a"
    package = (tree.lib / "pkgconfig/verbena.pc").read_text()
    return tree.compile("tests/faults/launcher_client.c", f"-I{tree.source}/src", archive, *flags,
                        f"-DARCHIVE_TIME={archive.stat().st_mtime_ns}",
                        *re.search(r"Libs.private: (.*)", package)[1].split())


def installed_client(tree, folder):
    """The same as a shared library with mpirun beside it, which is how a rank of srun's finds that."""
    library = folder / "lib/libmpi_abi.client.so"
    library.parent.mkdir()
    shutil.copy(client(tree, "-shared", "-fPIC"), library)
    (folder / "bin").symlink_to(tree.bin)
    tree.run("cc", *tree.flags, library, "-o", folder / "client")
    return folder / "client"


def common_log(result, survivors, word="log"):
    """The ranks in the log of deaths, which exactly the survivors have printed, and all alike."""
    logs = dict(re.findall(rf"^{word} (\d+):(.*)", result.stdout, re.M))
    assert sorted(map(int, logs)) == list(survivors), result.stdout + result.stderr
    assert len(set(logs.values())) == 1, logs
    return [int(rank) for rank in logs.popitem()[1].split()]
