#!/bin/sh
# mpi.sh PROGRAM ARGUMENTS...: starts a rank for each core of a parallel job, with the mpiexec on
# PATH, which may be MPICH's or Open MPI's. It needs no sshd: what mpiexec would run on another
# node goes there through chirp, and the exit status comes back the same way.
set -eu
CHIRP=$("$_CONDOR_BIN/condor_config_val" LIBEXEC)/condor_chirp
# The count keeps this run from reading what an evicted one has left.
MAILBOX=$_CONDOR_REMOTE_SPOOL_DIR/mail.$("$CHIRP" get_job_attr NumShadowStarts)
work=$_CONDOR_SCRATCH_DIR/.mpi
export CHIRP MAILBOX HOME="$_CONDOR_SCRATCH_DIR" PATH="$PATH:$work"
mkdir "$work"

# Prints the file of that name, once it has come whole.
cat >"$work/mail-await" <<'END'
#!/bin/sh
until "$CHIRP" fetch "$MAILBOX.$1.sent" - 2>/dev/null; do sleep 0.5; done
exec "$CHIRP" fetch "$MAILBOX.$1" -
END
# Sends its input under that name.
cat >"$work/mail-send" <<'END'
#!/bin/sh
"$CHIRP" put - "$MAILBOX.$1" && echo | "$CHIRP" put - "$MAILBOX.$1.sent"
END
# mpiexec calls this in place of ssh, with a node's number and a command.
cat >"$work/mail-rsh" <<'END'
#!/bin/sh
node=$1
shift
printf '%s\n' "$*" | mail-send "command.$node" && exit $(mail-await "status.$node")
END
chmod +x "$work"/mail-*

if [ "$_CONDOR_PROCNO" != 0 ]; then
    status=0
    bash -c "$(mail-await "command.$_CONDOR_PROCNO")" || status=$?
    echo $status | mail-send "status.$_CONDOR_PROCNO"
    exit $status
fi

export HYDRA_LAUNCHER=rsh HYDRA_LAUNCHER_EXEC="$work/mail-rsh"
export OMPI_MCA_plm_rsh_agent=mail-rsh OMPI_MCA_plm_rsh_no_tree_spawn=1
export PRTE_MCA_plm_ssh_agent=mail-rsh PRTE_MCA_plm_ssh_no_tree_spawn=1
# Open MPI's daemons would otherwise leave for the background, and take every core they find.
export OMPI_MCA_orte_leave_session_attached=1 PRTE_MCA_prte_leave_session_attached=1
export OMPI_MCA_orte_set_default_slots=1 PRTE_MCA_prte_set_default_slots=1

# A line for each core is the one form of host file that both read.
cores=$("$_CONDOR_BIN/condor_q" -jobads "$_CONDOR_JOB_AD" -af RequestCpus)
for host in $(hostname) $(seq $((_CONDOR_NPROCS - 1))); do
    for _ in $(seq "$cores"); do echo "$host"; done
done >"$work/hosts"

# Called by its full path, Open MPI's mpiexec tells the other nodes where it is installed.
exec "$(command -v mpiexec)" -n $((_CONDOR_NPROCS * cores)) -machinefile "$work/hosts" \
    --bind-to none "$@"
