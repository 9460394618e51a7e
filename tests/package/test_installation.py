"""What an installation has for its users' shells: the manual, the modulefile and completion."""

import re
import shlex

import pytest

from support.tree import SOURCE


def test_the_manual_is_installed_with_all_that_it_links_to(tree):
    folder = tree.prefix / "share/doc/verbena"
    for page in SOURCE / "README.md", *SOURCE.glob("docs/**/*.md"):
        installed = folder / page.relative_to(SOURCE)
        for target in re.findall(r"\]\(([^)#:]+)[)#]", installed.read_text()):
            assert (installed.parent / target).exists(), f"{page.name} links to {target}"


def test_the_module_leads_to_this_installation_and_hides_nothing(tree):
    shown = tree.run("bash", "-ec", """
        unset MANPATH XDG_DATA_DIRS LOADEDMODULES
        . /usr/share/modules/init/bash
        module use "$0/share/modulefiles"; module load verbena
        type -p mpirun; pkg-config --variable=pcfiledir verbena
        printenv MPI_HOME MANPATH XDG_DATA_DIRS SLURM_MPI_TYPE""", tree.prefix, env={"PATH": "/usr/bin:/bin"})
    mpirun, package, home, man, data, slurm = shown.stdout.replace(str(tree.prefix), "PREFIX").splitlines()
    assert (mpirun, package, home, slurm) == ("PREFIX/bin/mpirun", "PREFIX/lib/pkgconfig", "PREFIX", "pmix")
    assert man.startswith("PREFIX/share/man:") and "" in man.split(":")
    assert data == "PREFIX/share:/usr/local/share:/usr/share"


def test_the_modules_help_names_the_folder_of_each_other_abi(tree):
    shown = tree.run("bash", "-ec", '. /usr/share/modules/init/bash; module help "$0" 2>&1',
                     tree.prefix / "share/verbena/slurm/modulefile").stdout
    folders = re.findall(r"LD_LIBRARY_PATH=(\S+) srun", shown)
    assert sorted(folders) == sorted(map(str, tree.lib.glob("verbena/*"))) != []


def completions(tree, line):
    """What bash offers at the end of a line."""
    words = [*re.findall(r"[:=]|[^\s:=]+", line), *[""] * line.endswith(" ")]
    return tree.run("bash", "-c", f"""
        . {shlex.quote(f"{tree.prefix}/share/bash-completion/completions/{words[0]}")}
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        function=$(complete -p {words[0]} | sed 's/.*-F //; s/ .*//')
        "$function" {shlex.join([words[0], words[-1], words[-2]])}
        printf '%s ' "${{COMPREPLY[@]}}" """).stdout.split()


@pytest.mark.parametrize("line, expected", [
    ("mpirun --rank", "--rank-by --rankfile"),
    ("mpiexec --host a:2,b:2 -genv A 1 -env B=2 --dry", "--dry-run"),
    ("mpirun -bind-to l", "l3cache l2cache"),
    ("mpirun --map-by ", "slot node socket numa l3cache l2cache core hwthread"),
    ("mpirun --launcher s", "ssh slurm"),
    ("mpirun --abi ", "auto native mpich ompi any"),
    ("mpirun --hostfile ", ""),
    ("mpirun -n ", ""),
    ("mpirun -n 2 verbena-inf", "verbena-info"),
    ("mpirun -n 2 ./program --dry", ""),
    ("mpirun -n 2 ./program : --dry", "--dry-run"),
    ("mpirun -n 2 verbena-bench put", "put_latency put_bw"),
    ("verbena-bench t", "tune"),
    ("verbena-bench latency --f", "--file --fsync --format"),
    ("verbena-bench put_bw -w ", "allocate create dynamic"),
    ("verbena-bench bw --format ", "table csv json"),
    ("verbena-bench bw -o ", ""),
    ("verbena-info --alg", "--algorithms --algorithm-parameters")])
def test_completion(tree, line, expected):
    assert set(completions(tree, line)) == set(expected.split())


def test_completion_offers_every_released_option_of_mpirun(tree):
    released = (SOURCE / "tests/compatibility/released/options.txt").read_text()
    names = set(re.findall(r"^mpirun -+([\w-]+)", released, re.MULTILINE))
    assert len(names) > 40 and names <= {option.lstrip("-") for option in completions(tree, "mpirun -")}
