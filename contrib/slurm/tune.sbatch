#!/bin/bash
# Tunes the collectives for this cluster and this shape of job:  sbatch --nodes=16 tune.sbatch [OPTION...]
# The options are those of verbena-bench tune, as in allreduce bcast -m 8:1M.
#SBATCH --job-name=tune
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=32
#SBATCH --exclusive
#SBATCH --time=02:00:00
set -euo pipefail

file=$PWD/tuning-$SLURM_JOB_ID.txt
mpirun verbena-bench tune "$@" -o "$file"
echo "To use it: export VERBENA_COLL_FILE=$file"
