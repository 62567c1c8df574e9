"""The commands that only copy their value to an attribute, and those that do nothing here."""

from collections.abc import Callable

from minicondor.classad import Stored
from minicondor.config.source import split_list

from .draft import Draft, Rule


def _string(job: Draft, *names: str) -> str | None:
    text = job.text(*names)
    return text[1:-1] if text and len(text) > 1 and text[0] == text[-1] == '"' else text


def _list(job: Draft, *names: str) -> str | None:
    text = job.text(*names)
    return text and ",".join(split_list(text))


_Read = Callable[..., Stored | None]
_expr, _boolean, _integer = Draft.expr, Draft.boolean, Draft.integer

# A command may also be written as its attribute's name.
_ACTED_ON: dict[str, tuple[str, _Read]] = {
    "batch_id": ("JobBatchId", _string),
    "batch_name": ("JobBatchName", _string),
    "description": ("JobDescription", _string),
    "job_max_vacate_time": ("JobMaxVacateTime", _expr),
    "leave_in_queue": ("LeaveJobInQueue", _expr),
    "max_job_retirement_time": ("MaxJobRetirementTime", _expr),
    "on_exit_hold_reason": ("OnExitHoldReason", _expr),
    "on_exit_hold_subcode": ("OnExitHoldSubCode", _expr),
    "periodic_hold": ("PeriodicHold", _expr),
    "periodic_hold_reason": ("PeriodicHoldReason", _expr),
    "periodic_hold_subcode": ("PeriodicHoldSubCode", _expr),
    "periodic_release": ("PeriodicRelease", _expr),
    "periodic_remove": ("PeriodicRemove", _expr),
    "preserve_relative_paths": ("PreserveRelativePaths", _boolean),
    "want_io_proxy": ("WantIOProxy", _boolean),
}

_ONLY_RECORDED: dict[str, tuple[str, _Read]] = {
    "allowed_execute_duration": ("AllowedExecuteDuration", _expr),
    "allowed_job_duration": ("AllowedJobDuration", _expr),
    "checkpoint_exit_code": ("SuccessCheckpointExitCode", _integer),
    "coresize": ("CoreSize", _integer),
    "cron_day_of_month": ("CronDayOfMonth", _string),
    "cron_day_of_week": ("CronDayOfWeek", _string),
    "cron_hour": ("CronHour", _string),
    "cron_minute": ("CronMinute", _string),
    "cron_month": ("CronMonth", _string),
    "deferral_prep_time": ("DeferralPrepTime", _expr),
    "deferral_time": ("DeferralTime", _expr),
    "deferral_window": ("DeferralWindow", _expr),
    "docker_network_type": ("DockerNetworkType", _string),
    "email_attributes": ("EmailAttributes", _list),
    "job_ad_information_attrs": ("JobAdInformationAttrs", _string),
    "job_machine_attrs": ("JobMachineAttrs", _string),
    "job_machine_attrs_history_length": ("JobMachineAttrsHistoryLength", _integer),
    "keep_claim_idle": ("KeepClaimIdle", _expr),
    "kill_sig_timeout": ("KillSigTimeout", _integer),
    "load_profile": ("LoadProfile", _boolean),
    "log_xml": ("UserLogUseXML", _boolean),
    "match_list_length": ("LastMatchListLength", _integer),
    "max_idle": ("JobMaterializeMaxIdle", _integer),
    "max_materialize": ("JobMaterializeLimit", _integer),
    "max_transfer_input_mb": ("MaxTransferInputMB", _expr),
    "max_transfer_output_mb": ("MaxTransferOutputMB", _expr),
    "next_job_start_delay": ("NextJobStartDelay", _expr),
    "noop_job": ("IsNoopJob", _expr),
    "notify_user": ("NotifyUser", _string),
    "output_destination": ("OutputDestination", _string),
    "periodic_vacate": ("PeriodicVacate", _expr),
    "remote_initialdir": ("RemoteIwd", _string),
    "run_as_owner": ("RunAsOwner", _boolean),
    "stack_size": ("StackSize", _expr),
    "submit_event_notes": ("SubmitEventNotes", _string),
    "transfer_checkpoint_files": ("TransferCheckpoint", _string),
    "ulog_execute_attrs": ("UserLogExecuteEventAttrs", _string),
    "want_graceful_removal": ("WantGracefulRemoval", _expr),
}

_DROPPED = (
    "checkpoint_destination container_service_names container_target_dir copy_to_spool "
    "cron_prep_time cron_window dagman_log docker_pull_policy dont_encrypt_input_files "
    "dont_encrypt_output_files encrypt_execute_directory encrypt_input_files encrypt_output_files "
    "erase_output_and_error_on_restart jar_files java_vm_args manifest manifest_dir "
    "materialize_max_idle noop_job_exit_code noop_job_exit_signal scitokens_file "
    "transfer_container transfer_plugins use_oauth_services use_scitokens use_x509userproxy "
    "x509userproxy"
)

NAMES = (*_ACTED_ON, *_ONLY_RECORDED, *_DROPPED.split())


def rules(given: set[str]) -> list[Rule]:
    """One for each of these commands that is among the lower-case names `given`."""
    return [
        *(
            _copy(command, attribute, read)
            for command, (attribute, read) in (_ACTED_ON | _ONLY_RECORDED).items()
            if command in given or attribute.lower() in given
        ),
        *(_drop(command) for command in _DROPPED.split() if command in given),
    ]


def _copy(command: str, attribute: str, read: _Read) -> Rule:
    def rule(job: Draft) -> None:
        value = read(job, command, attribute)
        job.put(attribute, value)
        if value and command in _ONLY_RECORDED:
            job.warn("minicondor accepts it but does not act on it")

    return rule


def _drop(command: str) -> Rule:
    def rule(job: Draft) -> None:
        if (job.text(command) or "false").lower() != "false":
            job.warn("minicondor accepts it but does not act on it")

    return rule
