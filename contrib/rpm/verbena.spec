# rpmbuild -tb verbena-VERSION.tar.gz

%global home %{_libdir}/verbena
# The libraries have the names of other MPIs', and must not stand in for them in other packages.
%global __provides_exclude_from ^%{home}/.*$
%global __requires_exclude ^libmpi.*$
# The commands find the library by their run path.
%global __brp_check_rpaths %{nil}

Name:           verbena
Version:        0.1.0
Release:        1%{?dist}
Summary:        MPI 5.0 library and launcher for InfiniBand clusters
License:        BSD-3-Clause
Source0:        verbena-%{version}.tar.gz
BuildRequires:  gcc gcc-c++ gcc-gfortran make
BuildRequires:  pkgconfig(hwloc) >= 2.1 pkgconfig(pmix) >= 3.2 pkgconfig(libevent_core)
BuildRequires:  pkgconfig(libdw) pkgconfig(valgrind)
BuildRequires:  pkgconfig(libibverbs) pkgconfig(librdmacm)

%description
Verbena installs in %{home}, beside any other MPI.
Use it with "module load mpi/verbena", or put its bin folder first on PATH.
Its mpirun also runs, unchanged, programs that were built for Open MPI, MPICH,
MVAPICH or Intel MPI.

%prep
%setup -q

%build
%{?set_build_flags}
./configure --prefix=%{home} --with-verbs --disable-dependency-tracking
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete
install -d %{buildroot}%{_datadir}/modulefiles/mpi
cp %{buildroot}%{home}/share/verbena/slurm/modulefile %{buildroot}%{_datadir}/modulefiles/mpi/verbena

%files
%license LICENSE
%docdir %{home}/share/doc
%docdir %{home}/share/man
%{home}
%{_datadir}/modulefiles/mpi/verbena
