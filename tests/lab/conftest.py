"""Fixtures for the tests of the verbs transport on Soft-RoCE."""

import shlex

import pytest

from support.tree import SOURCE

USER = "ordinary"
ADD_USER = f"""
    grep -q ^{USER}: /etc/passwd || echo {USER}:x:4242:4242::/run/{USER}:/bin/sh >>/etc/passwd
    mkdir -p /run/{USER} && cp -r /root/.ssh /run/{USER}/ && chown -R 4242 /run/{USER}
    chmod 755 /run"""


@pytest.fixture
def traffic(tree):
    return tree.compile("tests/verbs/traffic.c")


@pytest.fixture
def as_user(lab):
    """Like lab.mpirun, from start to end as a user who may lock only so many KiB."""
    above = {str(folder) for path in (SOURCE, lab.tree.build, lab.share) for folder in (path, *path.parents)}
    for node in lab.nodes:
        lab.run(node, f"{ADD_USER}; chmod o+x {shlex.join(above - {str(lab.share)})}")

    def mpirun(kib, placement, *command, **options):
        return lab.run("node0", ["setpriv", "--reuid=4242", "--regid=4242", "--clear-groups", "env",
                                 f"HOME=/run/{USER}", "mpirun", *placement, "prlimit",
                                 f"--memlock={kib << 10}", *command], **options)

    return mpirun
