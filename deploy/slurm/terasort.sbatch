#!/bin/bash
#SBATCH --job-name=terasort
#SBATCH --nodes=3
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=2
# The first node holds the head and the program as well as a worker.
#SBATCH --mem=4G
#SBATCH --time=30
# Without this, Slurm ends the whole job when one node fails.
#SBATCH --no-kill

# usage: sbatch terasort.sbatch PATH/Terasort.dll [RECORDS], from a folder that every node sees.

# After scancel or the time limit, the shell waits while dryad cleans up. If it died, Slurm would kill dryad at once.
trap : TERM

# The sample keeps its input and output in TMPDIR, so that must be shared. The workers' scratch stays on their nodes.
data=$(mktemp -d -p "$PWD") || exit
trap 'rm -rf "$data"' EXIT

dryad up --slurm -- env TMPDIR="$data" dotnet "$1" "${2:-10000000}"
