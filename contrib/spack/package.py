"""The Spack recipe. docs/installing.md says how to use it."""
# mypy: allow-subclassing-any, disable-error-code=import

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import EnvironmentModifications, LibraryList, PackageBase, Spec
from spack.package import depends_on, find_libraries, license, provides, requires, variant, version


class Verbena(AutotoolsPackage):
    """An MPI 5.0 library and launcher for InfiniBand clusters."""

    # Spack finds the tarball in a mirror, or builds an unpacked one with `spack dev-build`.
    url = "file:///verbena-0.1.0.tar.gz"
    manual_download = True

    license("BSD-3-Clause")
    version("0.1.0")

    variant("verbs", default=True, description="InfiniBand and RoCE support")
    variant("mpich-abi", default=True, description="Run programs that were built for MPICH")
    variant("ompi-abi", default=True, description="Run programs that were built for Open MPI")
    variant("static", default=False, description="Static libraries too")

    provides("mpi@:5.0")
    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("elfutils")
    depends_on("hwloc@2.1:")
    depends_on("libevent")
    depends_on("pmix@3.2:")
    depends_on("rdma-core", when="+verbs")

    def configure_args(self) -> list[str]:
        arguments: list[str] = self.with_or_without("verbs")
        for name in "mpich-abi", "ompi-abi", "static":
            arguments += self.enable_or_disable(name)
        return arguments

    @property
    def libs(self) -> LibraryList:
        return find_libraries("libmpi_abi", root=self.prefix, recursive=True)

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        """The wrappers remember Spack's compiler wrappers, which work only during a build."""
        for variable, language in ("CC", "c"), ("CXX", "cxx"), ("FC", "fortran"):
            env.set(f"VERBENA_{variable}", getattr(self[language], "cc" if language == "c" else language))

    def setup_dependent_build_environment(self, env: EnvironmentModifications, dependent_spec: Spec) -> None:
        for variable, wrapper in ("MPICC", "mpicc"), ("MPICXX", "mpicxx"), ("MPIF90", "mpifort"):
            env.set(variable, self.prefix.bin.join(wrapper))
        for compiler in "cc", "cxx", "fc":
            if wrapper := getattr(dependent_spec.package.module, f"spack_{compiler}", ""):
                env.set(f"VERBENA_{compiler.upper()}", wrapper)

    def setup_dependent_package(self, module: PackageBase, dependent_spec: Spec) -> None:
        self.spec.mpicc = self.prefix.bin.mpicc
        self.spec.mpicxx = self.prefix.bin.mpicxx
        self.spec.mpifc = self.spec.mpif77 = self.prefix.bin.mpifort
