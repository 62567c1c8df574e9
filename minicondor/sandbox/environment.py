"""The environment that HTCondor gives a job: the job's own variables and these, nothing else."""

import os
import re
from collections.abc import Iterator

from minicondor.classad import Ad, evaluate, parse
from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.folder import VARIABLE, PoolFolder
from minicondor.jobs.codes import format_id, id_of
from minicondor.jobs.universes import traits_of
from minicondor.jobs.words import job_environment, typed_environment
from minicondor.open_mpi import PRTERUN_VARIABLE
from minicondor.protocol.claims import Stage
from minicondor.protocol.inside import CONFIG_VARIABLE, HOSTS_VARIABLE
from minicondor.protocol.message import SCHEDD, SCHEDD_VARIABLE
from minicondor.scheduling import devices

JOB_AD_FILE = ".job.ad"
MACHINE_AD_FILE = ".machine.ad"
CHIRP_CONFIG_FILE = ".chirp.config"
OUR_FILES = (JOB_AD_FILE, MACHINE_AD_FILE, CHIRP_CONFIG_FILE)

SCRATCH_PLACEHOLDER = "#CoNdOrScRaTcHdIr#"
"""A slot's CondorScratchDir. As in HTCondor, it becomes a path only in a job's environment."""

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
_DEVICE_VARIABLE = re.compile(r"([^\s=,]+)(?:=\s*(\S)(.*?)\2(.*?)\2)?")
"""`NAME`, or `NAME=/PATTERN/REPLACEMENT/` with any character for the slash."""
_REWRITE = parse("replace(Pattern, Id, Replacement)")


def host_file_path(request: Stage) -> str:
    return f"{request.spool}/.hosts"


def environment(
    config: Config, request: Stage, slot: Ad, scratch: str, folder: str
) -> dict[str, str]:
    tools, own = config.text("BIN"), job_environment(request.job)
    traits = traits_of(request.job)
    if traits.runs_beside_schedd or request.schedd != SCHEDD:
        own |= _way_to_schedd(config, request.schedd, own)
    if not traits.has_starter:
        job_id = format_id(id_of(request.job))
        return {**own, "CONDOR_ID": job_id, "_CONDOR_JOB_AD": f"{scratch}/{JOB_AD_FILE}"}
    if shared := config.text("STARTER_JOB_ENVIRONMENT"):
        try:
            own = typed_environment(shared) | own
        except UserError as error:
            raise UserError(f"STARTER_JOB_ENVIRONMENT: {error}") from None
    threads = () if traits.runs_beside_schedd else _THREAD_COUNTS
    variables = {
        **dict.fromkeys(threads, str(slot.integer("Cpus"))),
        **{name: text.replace(SCRATCH_PLACEHOLDER, scratch) for name, text in own.items()},
        **dict.fromkeys(("_CONDOR_SCRATCH_DIR", "TMPDIR", "TMP", "TEMP"), scratch),
        "BATCH_SYSTEM": "HTCondor",
        "_CONDOR_BIN": tools,
        "_CONDOR_SLOT": slot.string("Name").partition("@")[0] if "SlotID" in slot else "",
        "_CONDOR_JOB_IWD": folder,
        "_CONDOR_JOB_AD": f"{scratch}/{JOB_AD_FILE}",
        "_CONDOR_MACHINE_AD": f"{scratch}/{MACHINE_AD_FILE}",
        "_CONDOR_JOB_PIDS": "",
        CONFIG_VARIABLE: f"{scratch}/{CHIRP_CONFIG_FILE}",
        "_CHIRP_DELAYED_UPDATE_PREFIX": "Chirp*",
    }
    for name in slot.string("MachineResources").split():
        variables.update(_device_variables(config, slot, name))
    if gang := request.gang:
        # Launch scripts, such as HTCondor's own openmpiscript, call the pool's tools.
        path = variables.get("PATH") or config.macros().expand("$ENV(PATH)")
        variables["PATH"] = f"{tools}:{path}"
        variables[VARIABLE] = config.text("LOCAL_DIR")
        variables["_CONDOR_PROCNO"] = str(gang.node)
        variables["_CONDOR_NPROCS"] = str(gang.size)
        variables["_CONDOR_REMOTE_SPOOL_DIR"] = request.spool
        variables[HOSTS_VARIABLE] = host_file_path(request)
        variables.setdefault("BASH_ENV", f"{tools}/bash_env.sh")
        variables = {**_mpi_defaults(config, request.job), **variables}
    return variables


def _way_to_schedd(config: Config, schedd: str, own: dict[str, str]) -> dict[str, str]:
    """What lets a job's tools reach its schedd."""
    tools, folder = config.text("BIN"), PoolFolder(config.text("LOCAL_DIR"))
    path = own.get("PATH") or os.defpath
    return {
        "PATH": path if path.partition(":")[0] == tools else f"{tools}:{path}",
        VARIABLE: folder.path,
        SCHEDD_VARIABLE: os.path.join(folder.addresses, schedd),
    }


def _mpi_defaults(config: Config, job: Ad) -> dict[str, str]:
    """What fits MPI to a gang whose nodes are all one machine."""
    defaults = {}
    if os.geteuid() == 0:  # HTCondor runs no job as root, so no wrapper allows for it.
        defaults = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    if not traits_of(job).nodes_are_ranks:
        folder = config.text("LIBEXEC")
        # Open MPI splits an agent's path at spaces. A bare name is found on the gang's PATH.
        agent = "orte_rank.sh" if " " in folder else f"{folder}/orte_rank.sh"
        defaults |= {"OMPI_MCA_orte_fork_agent": agent, PRTERUN_VARIABLE: f"{folder}/mc_prterun"}
        defaults["HYDRA_IFACE"] = "lo"  # MPICH would use the machine's name, which may not resolve.
    return defaults


def _device_variables(config: Config, slot: Ad, resource: str) -> Iterator[tuple[str, str]]:
    wanted = config.get(f"ENVIRONMENT_FOR_Assigned{resource}") or ""
    ids = devices.assigned(slot, resource)
    if not ids and not (wanted and resource in slot):
        return
    ids = ids or [config.get(f"ENVIRONMENT_VALUE_FOR_UnAssigned{resource}") or ""]
    yield f"_CONDOR_Assigned{resource}", ",".join(ids)
    for name, _, pattern, replacement in _DEVICE_VARIABLE.findall(wanted):
        if name == "CUDA_VISIBLE_DEVICES":
            pattern = pattern or "CUDA"
        rule = Ad({"Pattern": pattern, "Replacement": re.sub(r"\$(?=\d)", r"\\", replacement)})
        values = [evaluate(_REWRITE, Ad({"Id": each}, rule)) for each in ids]
        if all(isinstance(value, str) for value in values):
            yield name, ",".join(map(str, values))
