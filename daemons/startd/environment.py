"""The environment that HTCondor gives a job: the job's own variables and these, nothing else."""

from minicondor.classad import Ad
from minicondor.jobs.words import job_environment
from minicondor.protocol.claims import Stage
from minicondor.protocol.inside import CONFIG_VARIABLE, HOSTS_VARIABLE

JOB_AD_FILE = ".job.ad"
MACHINE_AD_FILE = ".machine.ad"
CHIRP_CONFIG_FILE = ".chirp.config"
OUR_FILES = (JOB_AD_FILE, MACHINE_AD_FILE, CHIRP_CONFIG_FILE)

_THREAD_COUNTS = (
    "CUBACORES",
    "GOMAXPROCS",
    "JULIA_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "PYTHON_CPU_COUNT",
    "ROOT_MAX_THREADS",
    "TF_LOOP_PARALLEL_ITERATIONS",
    "TF_NUM_THREADS",
)


def host_file_path(request: Stage) -> str:
    return f"{request.spool}/.hosts"


def environment(request: Stage, slot: Ad, scratch: str, folder: str, tools: str) -> dict[str, str]:
    variables = {
        **dict.fromkeys(_THREAD_COUNTS, str(slot.integer("Cpus"))),
        **job_environment(request.job),
        **dict.fromkeys(("_CONDOR_SCRATCH_DIR", "TMPDIR", "TMP", "TEMP"), scratch),
        "BATCH_SYSTEM": "HTCondor",
        "_CONDOR_BIN": tools,
        "_CONDOR_SLOT": slot.string("Name").partition("@")[0],
        "_CONDOR_JOB_IWD": folder,
        "_CONDOR_JOB_AD": f"{scratch}/{JOB_AD_FILE}",
        "_CONDOR_MACHINE_AD": f"{scratch}/{MACHINE_AD_FILE}",
        "_CONDOR_JOB_PIDS": "",
        CONFIG_VARIABLE: f"{scratch}/{CHIRP_CONFIG_FILE}",
        "_CHIRP_DELAYED_UPDATE_PREFIX": "Chirp*",
    }
    for name in slot.string("MachineResources").split():
        if assigned := slot.string(f"Assigned{name}"):
            variables[f"_CONDOR_Assigned{name}"] = assigned
    if gang := request.gang:
        variables["_CONDOR_PROCNO"] = str(gang.node)
        variables["_CONDOR_NPROCS"] = str(gang.size)
        variables["_CONDOR_REMOTE_SPOOL_DIR"] = request.spool
        variables[HOSTS_VARIABLE] = host_file_path(request)
    return variables
