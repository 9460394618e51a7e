"""The release tarball, and each way to install: all must run with the checkout gone."""

import os
import re
import shlex
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest

from package.static_programs import check_static_programs
from support import commands
from support.tree import SOURCE

LONG = dict(timeout=1800, tidy=False)
JOBS = f"--jobs={len(os.sched_getaffinity(0))}"
LATENCY = "mpirun -n 2 verbena-bench latency"
NOBODY = 65534
ABI_FOLDERS = {"standard": "lib", "mpich": "lib/verbena/mpich", "ompi": "lib/verbena/ompi"}


def debian_release():
    return commands.run("sh", "-c", ". /etc/os-release; echo $VERSION_CODENAME").stdout.strip()


def in_private_mounts(script, *arguments, **options):
    """Runs a script that may mount as it likes."""
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if commands.run(*unshare, "true", status=None).returncode != 0:
        commands.cannot_run("making a mount namespace is not permitted")
    return commands.run(*unshare, "sh", "-ec", script, "sh", *arguments, cwd="/", **options)


def use_installation(tree, prefix, programs, prepare=""):
    """With the checkout and the build hidden, and as an ordinary user, runs a program of each ABI.
    `prepare` is a script that runs first, with the right to mount."""
    user = 0 if os.geteuid() else NOBODY  # Who is not root here is root only in the namespace.
    become = f"setpriv --reuid={user} --regid={user} --clear-groups" if user else ""
    shown = in_private_mounts(f"""
        {prepare}
        mount -t tmpfs none "$1"; mount -t tmpfs none "$2"
        cd "$3"; exec {become} sh -ec "$4" """, tree.build, SOURCE, programs, f"""
        mpicc which_library.c -o standard
        for abi in {" ".join(ABI_FOLDERS)}; do mpirun -n 3 ./$abi >$abi.out; done
        ldd $(find {shlex.quote(str(prefix))}/lib -type f -name 'lib*.so.*') >dependencies.out
        man -w MPI_Send >&2
        {LATENCY}""", env={"PATH": f"{prefix}/bin:/usr/bin:/bin:/usr/sbin", "HOME": programs}, timeout=300)
    assert re.search(r"^ *8 +\d", shown.stdout, re.MULTILINE)
    assert f"{prefix}/share/man/man3/MPI_Send.3" in shown.stderr
    for abi, folder in ABI_FOLDERS.items():
        outcome, *loaded = (programs / f"{abi}.out").read_text().splitlines()
        assert outcome == f"sum 6 on Verbena as user {user}", abi
        assert {Path(line.removeprefix("loaded ")).parent for line in loaded} == {prefix / folder}

    # The Fortran and C++ libraries must find ours, although the system has others of the same names.
    needed = re.findall(r"^\tlibmpi\S* => (\S+)", (programs / "dependencies.out").read_text(), re.MULTILINE)
    assert {Path(path).parent for path in needed} == {prefix / folder for folder in ABI_FOLDERS.values()}


def build_and_install(folder, prefix, *arguments, env=None):
    configured = commands.run("./configure", f"--prefix={prefix}", *arguments, cwd=folder, env=env, **LONG)
    commands.run("make", "--silent", JOBS, "install", cwd=folder, env=env, **LONG)
    shutil.rmtree(folder)
    return configured


@pytest.fixture(scope="module")
def tarball(tree):
    commands.run("make", "--silent", "-C", tree.build, "dist", **LONG)
    version = commands.run("make", "--silent", "-C", tree.build, "print-version").stdout.strip()
    return tree.build / f"verbena-{version}.tar.gz"


@pytest.fixture
def unpacked(tarball, tmp_path):
    commands.run("tar", "-xf", tarball, "-C", tmp_path)
    return tmp_path / tarball.name.removesuffix(".tar.gz")


@pytest.fixture
def public():
    """A folder that any user can reach, unlike pytest's."""
    with tempfile.TemporaryDirectory(prefix="installed.") as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()


@pytest.fixture
def programs(public):
    """A folder that any user can write, with a program's source and its builds for the other MPIs."""
    folder = public / "programs"
    folder.mkdir()
    folder.chmod(0o777)
    shutil.copy(SOURCE / "tests/package/which_library.c", folder)
    for abi, compiler in ("mpich", "mpicc.mpich"), ("ompi", "mpicc.openmpi"):
        if not shutil.which(compiler):
            commands.cannot_run(f"Debian's {compiler} is not installed")
        commands.run(compiler, "which_library.c", "-o", abi, cwd=folder)
    return folder


@pytest.fixture
def checkout():
    if not (SOURCE / ".git").exists():
        pytest.skip("this is not a git checkout")
    return SOURCE


def test_tarball_has_every_file(tarball, checkout):
    with tarfile.open(tarball) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    tracked = commands.run("git", "-C", checkout, "ls-files").stdout.splitlines()
    missing = [name for name in tracked if name not in packed and not name.startswith((".ci/", ".git"))]
    assert not missing, f"no Makefile.mk lists {' '.join(missing)}"


def test_recipes_name_this_version(tarball):
    version = tarball.name.removeprefix("verbena-").removesuffix(".tar.gz")
    assert re.search(f"\nVersion: +{version}\n", (SOURCE / "contrib/rpm/verbena.spec").read_text())
    assert f'version("{version}")' in (SOURCE / "contrib/spack/package.py").read_text()


@pytest.mark.full
def test_tarball_with_few_tools(tree, unpacked, public, programs, tmp_path):
    """With clang, and without Python, autotools or rdma-core; and the installed tree is then moved."""
    absent = tmp_path / "absent"
    absent.mkdir()
    for tool in "aclocal", "autoconf", "autoheader", "automake", "libtoolize", "python", "python3":
        (absent / tool).symlink_to("/bin/false")
    (absent / "libibverbs.pc").write_text("Name: libibverbs\nDescription:\nVersion: 0\nRequires: absent\n")
    env = {"PATH": f"{absent}:/usr/bin:/bin", "PKG_CONFIG_PATH": absent}
    configured = build_and_install(unpacked, public / "first", "--enable-werror", "CC=clang", "CFLAGS=-O0",
                                   "PYTHON=:", "--enable-static", "--disable-dependency-tracking", env=env)
    assert "no InfiniBand or RoCE support" in configured.stderr
    moved = (public / "first").rename(public / "moved")
    assert "ibverbs" not in commands.run("ldd", moved / "lib/libmpi_abi.so").stdout
    use_installation(tree, moved, programs)
    check_static_programs(moved, tmp_path)


@pytest.mark.full
def test_tarball(tree, unpacked, public, programs):
    build_and_install(unpacked, public / "prefix")
    use_installation(tree, public / "prefix", programs)


@pytest.mark.full
def test_distcheck(tree):
    commands.run("make", "--silent", JOBS, "-C", tree.build, "distcheck", **LONG)


@pytest.mark.full
def test_clone(tree, checkout, public, programs, tmp_path):
    commands.run("git", "clone", "--quiet", f"file://{checkout}", tmp_path / "clone")
    commands.run("autoreconf", "--install", tmp_path / "clone", **LONG)
    build_and_install(tmp_path / "clone", public / "prefix")
    use_installation(tree, public / "prefix", programs)


@pytest.mark.full
def test_debian_package(tree, programs, tmp_path):
    """dpkg installs it into overlays that only this test sees."""
    if os.geteuid():
        commands.cannot_run("installing a package needs root")
    built = commands.run(SOURCE / "dev", "package", env={"BUILD_DIR": tree.build}, **LONG)
    package, = [line for line in built.stdout.splitlines() if line.endswith(".deb")]
    files = re.findall(r" \.(/\S*[^/\s])(?: ->|\n)", commands.run("dpkg", "--contents", package).stdout)
    assert files and [path for path in files if "verbena" not in path] == []
    assert "mpi" not in commands.run("dpkg-deb", "--field", package, "Depends").stdout
    use_installation(tree, Path("/usr/lib/verbena"), programs, f"""
        layers={shlex.quote(str(tmp_path))}
        mount -t tmpfs none "$layers"
        for folder in /usr /var/lib/dpkg; do
            new=$layers/new$folder work=$layers/work$folder
            mkdir -p "$new" "$work"
            mount -t overlay -o "lowerdir=$folder,upperdir=$new,workdir=$work" none $folder
        done
        dpkg --no-triggers --log=/dev/null --path-include='*' --install {shlex.quote(package)}
        dpkg --listfiles verbena | xargs ls -dL >/dev/null
        mpicc.verbena "$3/which_library.c" -o "$layers/program"; mpirun.verbena -n 2 "$layers/program" """)


@pytest.mark.full
def test_demo_on_a_fresh_debian(checkout, public):
    """The system has only what debootstrap's smallest variant installs, and a clone."""
    if os.geteuid():
        commands.cannot_run("debootstrap needs root")
    commands.install_packages("portability")
    root = public / "root"
    in_private_mounts('debootstrap --variant=minbase "$1" "$2"', debian_release(), root, **LONG)
    commands.run("git", "clone", "--quiet", f"file://{checkout}", root / "verbena")
    shown = in_private_mounts("""
        cp /etc/hosts /etc/resolv.conf "$1/etc"
        for folder in /dev /proc /sys; do mount --rbind $folder "$1$folder"; done
        exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin chroot "$1" /verbena/dev demo""", root, **LONG).stdout
    assert re.search(r"Latency Test.*^8 +\d.*Bandwidth Test.*^4194304 +\d", shown, re.MULTILINE | re.DOTALL)


@pytest.mark.full
def test_rpm_package(tree, tarball, public, programs, tmp_path):
    commands.install_packages("portability")
    commands.run("rpmbuild", "-tb", "--nodeps", "--define", f"_topdir {tmp_path}", tarball, **LONG)
    package, = tmp_path.glob("RPMS/*/verbena-[0-9]*.rpm")
    assert "libmpi" not in commands.run("rpm", "-qp", "--provides", "--requires", package).stdout
    commands.run("sh", "-c", 'rpm2archive - <"$0" | tar -xz', package, cwd=public)
    prefix, = public.glob("usr/lib*/verbena")
    use_installation(tree, prefix, programs)


@pytest.mark.full
def test_aarch64(tree, unpacked):
    """Criterion starts each test anew, so qemu is made the interpreter, in a namespace (Linux 6.7)."""
    commands.install_packages("portability")
    root = tree.build / "aarch64-root"
    if not root.exists():
        libraries = ("libcriterion-dev,libdw-dev,libevent-dev,libhwloc-dev,libibverbs-dev,libpmix-dev,"
                     "librdmacm-dev")
        commands.run("mmdebstrap", "--variant=extract", "--architectures=arm64", "--skip=check/qemu",
                     f"--include={libraries},libc6-dev", debian_release(), root.with_suffix(".new"), **LONG)
        root.with_suffix(".new").rename(root)
    for link in root.glob("usr/lib/aarch64-linux-gnu/*.so"):  # such as libm.so, which leads out of the root
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(f"../../..{target}")
    libraries = [f"{root}/{folder}/aarch64-linux-gnu" for folder in ("lib", "usr/lib")]
    env = {"PKG_CONFIG_SYSROOT_DIR": root, "PKG_CONFIG_LIBDIR": f"{libraries[1]}/pkgconfig"}
    commands.run("./configure", "--host=aarch64-linux-gnu", "--enable-werror", "--with-verbs",
                 f"CPPFLAGS=-idirafter {root}/usr/include -idirafter {root}/usr/include/aarch64-linux-gnu",
                 f"LDFLAGS=--sysroot={root} -Wl,-rpath-link,{':'.join(libraries)}",
                 cwd=unpacked, env=env, **LONG)
    for target in "all", "test-programs":
        commands.run("make", "--silent", JOBS, target, cwd=unpacked, env=env, **LONG)
    result = commands.run("unshare", "--mount", "--map-root-user", "sh", "-ec", """
        mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
        cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
        tests/unit/unit --verbose""", cwd=unpacked, env={"QEMU_LD_PREFIX": root}, **LONG)
    assert re.search(r"Passing: [1-9]", result.stderr)
