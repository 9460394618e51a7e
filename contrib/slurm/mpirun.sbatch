#!/bin/bash
# One rank for each task, started by mpirun:  sbatch --nodes=4 mpirun.sbatch ./program ARGUMENT...
# Unlike srun, mpirun needs no MPI plugin in Slurm, can spawn, and merges the reports of a job that hangs.
#SBATCH --job-name=mpi
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=32
#SBATCH --time=01:00:00
set -euo pipefail

mpirun "${@:?which program?}"
