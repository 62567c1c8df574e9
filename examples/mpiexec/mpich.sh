#!/bin/sh
# Node 0 starts a rank for each core of the gang, with MPICH. The other nodes only keep their slots.
[ "$_CONDOR_PROCNO" = 0 ] || exec sleep infinity

# -genvnone leaves each rank the environment of its own node.
exec mpiexec -f "$MINICONDOR_HOSTFILE" -launcher rsh -launcher-exec "$_CONDOR_BIN/mc_rsh" \
    -iface lo -genvnone "$@"
