"""The commands that only copy their value to an attribute, and those that do nothing here."""

import re
from collections.abc import Callable
from functools import lru_cache

from minicondor.classad import Stored
from minicondor.config.source import split_list
from minicondor.errors import UserError

from .draft import Draft, Rule
from .paths import full_path

NOT_ACTED_ON = "minicondor accepts it but does not act on it"


def _unquoted(job: Draft, *names: str) -> str | None:
    text = job.text(*names)
    return text[1:-1] if text and len(text) > 1 and text[0] == text[-1] == '"' else text


def _list(job: Draft, *names: str) -> str | None:
    text = job.text(*names)
    return text and ",".join(split_list(text))


def _path(job: Draft, *names: str) -> str | None:
    text = _unquoted(job, *names)
    return text and full_path(str(job.get("Iwd")), text)


def _output_directory(job: Draft, *names: str) -> str | None:
    if job.text("output_destination") and job.text(*names):
        raise UserError("give either output_directory or output_destination")
    return _path(job, *names)


_Read = Callable[..., Stored | None]
_text, _expr, _boolean, _integer = Draft.text, Draft.expr, Draft.boolean, Draft.integer

# A command may also be written as its attribute's name.
_ACTED_ON: dict[str, tuple[str, _Read]] = {
    "dag_node_name": ("DAGNodeName", _text),
    "dagman_job_id": ("DAGManJobId", _integer),
    "dagman_log": ("DAGManNodesLog", _path),
    "keep_claim_idle": ("KeepClaimIdle", _expr),
    "allowed_execute_duration": ("AllowedExecuteDuration", _expr),
    "allowed_job_duration": ("AllowedJobDuration", _expr),
    "batch_id": ("JobBatchId", _unquoted),
    "batch_name": ("JobBatchName", _unquoted),
    "checkpoint_exit_code": ("SuccessCheckpointExitCode", _integer),
    "description": ("JobDescription", _text),
    "job_ad_information_attrs": ("JobAdInformationAttrs", _text),
    "job_machine_attrs": ("JobMachineAttrs", _text),
    "job_machine_attrs_history_length": ("JobMachineAttrsHistoryLength", _integer),
    "manifest": ("ManifestDesired", _boolean),
    "manifest_dir": ("ManifestDir", _text),
    "materialize_max_idle": ("JobMaterializeMaxIdle", _integer),
    "max_idle": ("JobMaterializeMaxIdle", _integer),
    "max_materialize": ("JobMaterializeLimit", _integer),
    "skip_if_dataflow": ("SkipIfDataflow", _boolean),
    "job_max_vacate_time": ("JobMaxVacateTime", _expr),
    "leave_in_queue": ("LeaveJobInQueue", _expr),
    "max_job_retirement_time": ("MaxJobRetirementTime", _expr),
    "next_job_start_delay": ("NextJobStartDelay", _expr),
    "on_exit_hold_reason": ("OnExitHoldReason", _expr),
    "on_exit_hold_subcode": ("OnExitHoldSubCode", _expr),
    "output_directory": ("OutputDirectory", _output_directory),
    "periodic_hold": ("PeriodicHold", _expr),
    "periodic_hold_reason": ("PeriodicHoldReason", _expr),
    "periodic_hold_subcode": ("PeriodicHoldSubCode", _expr),
    "periodic_release": ("PeriodicRelease", _expr),
    "periodic_remove": ("PeriodicRemove", _expr),
    "periodic_vacate": ("PeriodicVacate", _expr),
    "preserve_relative_paths": ("PreserveRelativePaths", _boolean),
    "project_name": ("ProjectName", _text),
    "run_as_owner": ("RunAsOwner", _boolean),
    "log_xml": ("UserLogUseXML", _boolean),
    "submit_event_notes": ("SubmitEventNotes", _text),
    "submit_event_user_notes": ("SubmitEventUserNotes", _text),
    "transfer_checkpoint_files": ("TransferCheckpoint", _text),
    "want_io_proxy": ("WantIOProxy", _boolean),
    "container_target_dir": ("ContainerTargetDir", _unquoted),
    "output_destination": ("OutputDestination", _text),
    "transfer_container": ("TransferContainer", _boolean),
    "transfer_plugins": ("TransferPlugins", _text),
    # These two matter only if `notification` asks for mail, which draws the warning.
    "email_attributes": ("EmailAttributes", _list),
    "notify_user": ("NotifyUser", _text),
}

_ONLY_RECORDED: dict[str, tuple[str, _Read]] = {
    "aws_access_key_id_file": ("EC2AccessKeyId", _text),
    "aws_region": ("AWSRegion", _text),
    "aws_secret_access_key_file": ("EC2SecretAccessKey", _text),
    "batch_extra_submit_args": ("BatchExtraSubmitArgs", _text),
    "batch_project": ("BatchProject", _text),
    "batch_queue": ("BatchQueue", _text),
    "batch_runtime": ("BatchRuntime", _expr),
    "checkpoint_destination": ("CheckpointDestination", _text),
    "container_is_common": ("ContainerIsCommon", _boolean),
    "container_service_names": ("ContainerServiceNames", _text),
    "core_size": ("CoreSize", _integer),
    "coresize": ("CoreSize", _integer),
    "delegate_job_gsi_credentials_lifetime": ("DelegateJobGSICredentialsLifetime", _integer),
    "docker_network_type": ("DockerNetworkType", _text),
    "docker_override_entrypoint": ("DockerOverrideEntrypoint", _boolean),
    "docker_pull_policy": ("DockerPullPolicy", _text),
    "docker_send_credentials": ("DockerSendCredentials", _boolean),
    "dont_encrypt_input_files": ("DontEncryptInputFiles", _text),
    "dont_encrypt_output_files": ("DontEncryptOutputFiles", _text),
    "encrypt_execute_directory": ("EncryptExecuteDirectory", _boolean),
    "encrypt_input_files": ("EncryptInputFiles", _text),
    "encrypt_output_files": ("EncryptOutputFiles", _text),
    "erase_output_and_error_on_restart": ("EraseOutputAndErrorOnRestart", _boolean),
    "gs_access_key_id_file": ("EC2AccessKeyId", _text),
    "gs_secret_access_key_file": ("EC2SecretAccessKey", _text),
    "jar_files": ("JarFiles", _text),
    "java_vm_args": ("JavaVMArgs", _text),
    "jobset": ("JobSetName", _unquoted),
    "kill_sig_timeout": ("KillSigTimeout", _integer),
    "load_profile": ("LoadProfile", _boolean),
    "match_list_length": ("LastMatchListLength", _integer),
    "max_transfer_input_mb": ("MaxTransferInputMB", _expr),
    "max_transfer_output_mb": ("MaxTransferOutputMB", _expr),
    "mount_under_scratch": ("MountUnderScratch", _unquoted),
    "noop_job": ("IsNoopJob", _expr),
    "noop_job_exit_code": ("NoopJobExitCode", _expr),
    "noop_job_exit_signal": ("NoopJobExitSignal", _expr),
    "primary_unix_group": ("PrimaryUnixGroup", _text),
    "public_input_files": ("PublicInputFiles", _list),
    "remote_initialdir": ("RemoteIwd", _text),
    "s3_access_key_id_file": ("EC2AccessKeyId", _text),
    "s3_secret_access_key_file": ("EC2SecretAccessKey", _text),
    "scitokens_file": ("ScitokensFile", _path),
    "stack_size": ("StackSize", _expr),
    "starter_debug": ("JobStarterDebug", _unquoted),
    "starter_log": ("JobStarterLog", _path),
    "ulog_execute_attrs": ("UserLogExecuteEventAttrs", _text),
    "want_graceful_removal": ("WantGracefulRemoval", _expr),
    "want_job_networking": ("WantJobNetworking", _boolean),
    "wantparallelscheduling": ("WantParallelScheduling", _boolean),
}

_DROPPED = (
    "copy_to_spool",
    "use_oauth_services",
    "use_scitokens",
    "use_x509userproxy",
    "x509userproxy",
)

_NEWER = (
    "container_is_common docker_send_credentials mount_under_scratch output_directory "
    "primary_unix_group project_name want_job_networking"
)

NAMES = (*_ACTED_ON, *_ONLY_RECORDED, *_DROPPED)

_WITHOUT_COMMAND = ("HookKeyword", "PreCmd", "PostCmd")

_INSTEAD = {
    "scitokens|x509|oauth|credentials|access_?key": "it keeps no credentials, so the job gets none",
    "hookkeyword|precmd|postcmd": "it runs no hook before or after a job's executable",
    "noop": "the job runs",
}
"""By a pattern for its command or attribute, what a job gets in place of what it asks for."""


@lru_cache
def is_inert(attribute: str) -> bool:
    """Whether HTCondor acts on a job that has this attribute, and minicondor does not."""
    recorded = (name for name, _ in _ONLY_RECORDED.values())
    return attribute.lower() in map(str.lower, (*recorded, *_WITHOUT_COMMAND))


def rules(given: set[str]) -> list[Rule]:
    """Make a rule for each of this module's commands that is in `given`, in lower case."""
    return [
        *(
            _copy(command, attribute, read)
            for command, (attribute, read) in (_ACTED_ON | _ONLY_RECORDED).items()
            if command in given or attribute.lower() in given
        ),
        *(_drop(command) for command in _DROPPED if command in given),
    ]


def _copy(command: str, attribute: str, read: _Read) -> Rule:
    def rule(job: Draft) -> None:
        value = read(job, command, attribute)
        if value is None:
            return
        job[attribute] = value
        if command in _NEWER.split():
            job.is_newer(effect="ignore")
        if attribute == "SuccessCheckpointExitCode":
            job["WantFTOnCheckpoint"] = True
            if job.traits.is_gang:
                job.warn("minicondor restarts no node of a gang, so this exit code ends the job")
        if command in _ONLY_RECORDED and job.get(attribute) is not False:
            job.warn(not_acted_on(command))

    return rule


def not_acted_on(name: str) -> str:
    """The warning for a command or an attribute that does nothing here."""
    instead = (text for pattern, text in _INSTEAD.items() if re.search(pattern, name, re.I))
    return ": ".join([NOT_ACTED_ON, *instead])


def _drop(command: str) -> Rule:
    def rule(job: Draft) -> None:
        if (job.text(command) or "false").lower() != "false":
            job.warn(not_acted_on(command))

    return rule
