#!/bin/bash
# Measures the fabric and the collectives, into benchmark-JOB/:  sbatch --nodes=16 benchmark.sbatch [OPTION...]
# The options are verbena-bench's, as in -m 1M.
#SBATCH --job-name=benchmark
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=32
#SBATCH --exclusive
#SBATCH --time=00:30:00
set -euo pipefail

results=benchmark-$SLURM_JOB_ID
mkdir -p "$results"

# Two ranks, on different nodes if there are two.
for name in latency bw; do
    mpirun -n 2 --map-by node verbena-bench "$name" -o "$results/$name.csv" "$@"
done
for name in bcast allreduce alltoall; do
    mpirun verbena-bench "$name" -o "$results/$name.csv" "$@"
done
