#!/bin/bash
# One rank on each CPU, started by srun:  sbatch --nodes=4 srun.sbatch ./program ARGUMENT...
#SBATCH --job-name=mpi
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=32
#SBATCH --time=01:00:00
set -euo pipefail

# --mpi=pmi2 works too, where Slurm was built without PMIx. `srun --mpi=list` shows which there are.
srun --mpi=pmix --kill-on-bad-exit "${@:?which program?}"
