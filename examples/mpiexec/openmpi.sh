#!/bin/sh
# Node 0 starts a rank for each core of the gang, with Open MPI 4 or 5. The other nodes only
# keep their slots.
[ "$_CONDOR_PROCNO" = 0 ] || exec sleep infinity

# Open MPI splits an agent's path at spaces, and wants a home folder.
export PATH="$_CONDOR_BIN:$PATH" HOME="$_CONDOR_SCRATCH_DIR"

# Called by its full path, mpirun tells the other nodes where Open MPI is.
# The nodes are one machine, so none may take its cores or its shared memory for its own.
exec "$(command -v mpirun)" --hostfile "$MINICONDOR_HOSTFILE" --allow-run-as-root \
    --mca plm_rsh_agent mc_rsh --mca plm_rsh_no_tree_spawn 1 --mca oob_tcp_if_include lo \
    --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo \
    --mca orte_set_default_slots 1 --mca mpi_yield_when_idle 1 --bind-to none "$@"
