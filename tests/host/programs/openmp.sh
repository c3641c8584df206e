#!/usr/bin/env bash
# openmp.sh WEIR-INFO COMMAND...: runs openmp.c with OpenMP unbound and bound, and under taskset.
set -euo pipefail
unset "${!OMP_@}" "${!WEIR_@}"

CPUS=$(nproc)
WORKERS=$("$1" | awk '$1 == "Workers" { print $2 + 0 }')
export CPUS WORKERS
"${@:2}"
WEIR_PIN=on "${@:2}"
OMP_PROC_BIND=true OMP_PLACES=threads "${@:2}"

last_cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
CPUS=1 WORKERS=1 OMP_PROC_BIND=true OMP_PLACES=threads taskset -c "$last_cpu" "${@:2}"
