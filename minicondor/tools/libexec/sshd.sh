# Sourced by every node of a parallel job, which condor_ssh can then reach. No sshd is started.
# Node 0 goes on when all the nodes have come this far, and has the file "contact" by then.

sshd_cleanup() {
    rm -f "$_CONDOR_SCRATCH_DIR/contact"
}
trap sshd_cleanup TERM

mkdir -p "$_CONDOR_SCRATCH_DIR/tmp"
"$_CONDOR_BIN/mc_contact" || exit 255

# Launchers would otherwise call ssh, which reaches no node.
export HYDRA_LAUNCHER_EXEC="${HYDRA_LAUNCHER_EXEC:-$_CONDOR_BIN/mc_plain_ssh}"
export OMPI_MCA_plm_rsh_agent="${OMPI_MCA_plm_rsh_agent:-mc_plain_ssh}"
# Open MPI would give each node all of the machine's cores.
OMPI_MCA_orte_set_default_slots=$(sed -n 's/^Cpus = //p' "$_CONDOR_MACHINE_AD")
export OMPI_MCA_orte_set_default_slots

# A node keeps its slot by waiting for this child, which stands for the sshd.
sleep 2147483647 </dev/null >/dev/null 2>&1 &
