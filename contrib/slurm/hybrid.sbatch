#!/bin/bash
# MPI and OpenMP, with a thread on each of a rank's CPUs:  sbatch --cpus-per-task=8 hybrid.sbatch ./program
#SBATCH --job-name=hybrid
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --time=01:00:00
set -euo pipefail

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK OMP_PLACES=cores OMP_PROC_BIND=close

# In some releases srun does not inherit --cpus-per-task from sbatch. A plain `mpirun "$@"` needs no such
# care: its ranks share the allocated cores evenly.
srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" "${@:?which program?}"
