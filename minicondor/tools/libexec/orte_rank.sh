#!/bin/sh
# Open MPI 4 starts each rank of a parallel job through this, since the nodes are all one machine.

# Wrappers bar loopback, which is the only network between the nodes.
unset OMPI_MCA_btl_tcp_if_exclude
export OMPI_MCA_btl_tcp_if_include=lo
# Shared memory is named after the host, so two nodes' ranks would overwrite each other's.
export OMPI_MCA_btl_vader_backing_directory="${PMIX_SERVER_TMPDIR:-${TMPDIR:-/tmp}}"
# A rank that waits must give up the core that it shares.
export OMPI_MCA_mpi_yield_when_idle="${OMPI_MCA_mpi_yield_when_idle:-1}"
# An Open MPI that has been moved, such as a wheel's, passes on only one of its two prefixes.
[ -z "$PMIX_INSTALL_PREFIX" ] || export OPAL_PREFIX="${OPAL_PREFIX:-$PMIX_INSTALL_PREFIX}"

# Open MPI also looks for a program in the working folder.
case $1 in
    */*) ;;
    *) command -v "$1" >/dev/null || { program=./$1; shift; set -- "$program" "$@"; } ;;
esac
exec "$@"
