"""Job events as HTCondor writes them to a job's log. Other programs parse this text."""

import time

from minicondor.classad import Ad, unparse
from minicondor.records import frozen

from .codes import EventCode
from .endings import Ending, Exit, Failure
from .universes import traits_of


@frozen
class Event:
    code: EventCode
    lines: list[str]
    node: int = 0

    def text(self, job: Ad, now: float, plain_text: str = "") -> str:
        """As the job has asked: perhaps in XML, or with event 028. `plain_text` saves work."""
        texts = [plain_text or self.plain_text(job, now)]
        if "JobAdInformationAttrs" in job:
            from .ad_information import information_lines

            lines = information_lines(job, texts[0])
            texts.append(Event(EventCode.AD_INFORMATION, lines, self.node).plain_text(job, now))
        if job.boolean("UserLogUseXML"):
            from .xml_log import to_xml

            return "".join(map(to_xml, texts))
        return "".join(texts)

    def plain_text(self, job: Ad, now: float) -> str:
        number = f"{job.integer('ClusterId'):03}.{job.integer('ProcId'):03}.{self.node:03}"
        stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(now))
        # A line break in a user's text could otherwise forge an event.
        body = "".join([line.replace("\r", " ").replace("\n", " ") + "\n" for line in self.lines])
        return f"{self.code:03} ({number}) {stamp} {body}...\n"


def submitted(job: Ad, schedd_address: str) -> Event:
    notes = filter(None, map(job.string, ("SubmitEventNotes", "SubmitEventUserNotes")))
    lines = [f"Job submitted from host: {schedd_address}", *(f"    {note}" for note in notes)]
    return Event(EventCode.SUBMIT, lines)


def executing(slot: Ad, scratch: str, node: int | None = None) -> Event:
    lines = [
        f"{'Job' if node is None else f'Node {node}'} executing on host: "
        + slot.string("StartdIpAddr"),
        f"\tSlotName: {slot.string('Name')}",
        f"\tCondorScratchDir = {unparse(scratch, old=True)}",
        *(f"\t{name} = {slot.integer(name)}" for name in _resources(slot)),
    ]
    return Event(EventCode.EXECUTE if node is None else EventCode.NODE_EXECUTE, lines, node or 0)


def executing_on(host: str) -> Event:
    return Event(EventCode.EXECUTE, [f"Job executing on host: {host}"])


def gang_executing() -> Event:
    return executing_on("MPI_job")


def node_terminated(node: int, ending: Ending, exit_: Exit) -> Event:
    lines = [
        f"Node {node} terminated.",
        *_how(exit_),
        *_cpu("Run", exit_.user_cpu, exit_.system_cpu),
        *_cpu("Total", exit_.user_cpu, exit_.system_cpu),
        *_bytes("Run", "Node", ending.bytes_out, ending.bytes_in),
        *_bytes("Total", "Node", ending.bytes_out, ending.bytes_in),
    ]
    return Event(EventCode.NODE_TERMINATED, lines, node)


def terminated(job: Ad, slot: Ad, ending: Ending, exit_: Exit) -> Event:
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(exit_.at))
    lines = [
        "Job terminated.",
        *_how(exit_),
        *_cpu("Run", exit_.user_cpu, exit_.system_cpu),
        *_cpu("Total", *map(job.number, ("CumulativeRemoteUserCpu", "CumulativeRemoteSysCpu"))),
        *_bytes("Run", "Job", ending.bytes_out, ending.bytes_in),
        *_bytes("Total", "Job", job.integer("BytesSent"), job.integer("BytesRecvd")),
        *_usage_table(job, slot),
        "",
        f"\tJob terminated of its own accord at {stamp} with "
        f"{'signal' if exit_.by_signal else 'exit-code'} {exit_.code}.",
    ]
    return Event(EventCode.TERMINATED, lines)


def evicted(job: Ad, slot: Ad, ending: Ending, reason: str, *, rerun: bool = False) -> Event:
    """With `rerun`, the job exited and its own policy sent it back to the queue."""
    exit_ = ending.exit or Exit(0)
    lines = [
        "Job was evicted.",
        "\t(0) Job terminated and was requeued" if rerun else "\t(0) CPU times",
        *_cpu("Run", exit_.user_cpu, exit_.system_cpu),
        *_bytes("Run", "Job", ending.bytes_out, ending.bytes_in),
        *(_how(exit_) if rerun else []),
        *([f"\t{reason}"] if reason else []),
        *(_usage_table(job, slot) if not rerun else []),
    ]
    return Event(EventCode.EVICTED, lines)


def remote_error(slot: str, failure: Failure) -> Event:
    lines = [
        f"Error from starter on {slot}:",
        "\t" + failure.reason.removeprefix(f"Error from {slot}: "),
        f"\tCode {failure.code} Subcode {failure.subcode}",
    ]
    return Event(EventCode.REMOTE_ERROR, lines)


def image_size(job: Ad) -> Event:
    lines = [
        f"Image size of job updated: {job.integer('ImageSize')}",
        f"\t{job.integer('MemoryUsage')}  -  MemoryUsage of job (MB)",
        f"\t{job.integer('ResidentSetSize')}  -  ResidentSetSize of job (KB)",
    ]
    return Event(EventCode.IMAGE_SIZE, lines)


def suspension(suspended: bool) -> Event:
    if suspended:
        lines = ["Job was suspended.", "\tNumber of processes actually suspended: 1"]
        return Event(EventCode.SUSPENDED, lines)
    return Event(EventCode.UNSUSPENDED, ["Job was unsuspended."])


def reconnection(slot: Ad) -> list[Event]:
    name, address = slot.string("Name"), slot.string("StartdIpAddr")
    lost = [
        "Job disconnected, attempting to reconnect",
        "    The schedd restarted",
        f"    Trying to reconnect to {name} {address}",
    ]
    found = [
        f"Job reconnected to {name}",
        f"    startd address: {address}",
        f"    starter address: {address}",
    ]
    return [Event(EventCode.DISCONNECTED, lost), Event(EventCode.RECONNECTED, found)]


def transfer_started(way: str, slot: Ad) -> Event:
    """`way` is "input" or "output"."""
    host = [f"\tTransferring to host: {slot.string('StartdIpAddr')}"] if way == "input" else []
    return Event(EventCode.FILE_TRANSFER, [f"Started transferring {way} files", *host])


def transfer_finished(way: str) -> Event:
    return Event(EventCode.FILE_TRANSFER, [f"Finished transferring {way} files"])


def skipped() -> Event:
    return Event(EventCode.DATAFLOW_JOB_SKIPPED, ["Dataflow job was skipped."])


def generic(text: str) -> Event:
    return Event(EventCode.GENERIC, [text])


def held(reason: str, code: int, subcode: int) -> Event:
    return Event(
        EventCode.HELD, ["Job was held.", f"\t{reason}", f"\tCode {code} Subcode {subcode}"]
    )


def released(reason: str) -> Event:
    return Event(EventCode.RELEASED, ["Job was released.", f"\t{reason}"])


def aborted(reason: str) -> Event:
    return Event(EventCode.ABORTED, ["Job was aborted.", f"\t{reason}"])


def _how(exit_: Exit) -> list[str]:
    if exit_.by_signal:
        return [f"\t(0) Abnormal termination (signal {exit_.code})", "\t(0) No core file"]
    return [f"\t(1) Normal termination (return value {exit_.code})"]


def _cpu(span: str, user: float, system: float) -> list[str]:
    return [
        f"\t\tUsr {_clock(user)}, Sys {_clock(system)}  -  {span} Remote Usage",
        f"\t\tUsr {_clock(0)}, Sys {_clock(0)}  -  {span} Local Usage",
    ]


def _clock(seconds: float) -> str:
    whole = int(seconds)
    return f"{whole // 86400} {whole // 3600 % 24:02}:{whole // 60 % 60:02}:{whole % 60:02}"


def _bytes(span: str, who: str, sent: int, received: int) -> list[str]:
    return [
        f"\t{sent}  -  {span} Bytes Sent By {who}",
        f"\t{received}  -  {span} Bytes Received By {who}",
    ]


def _resources(slot: Ad) -> list[str]:
    return sorted(slot.string("MachineResources").split(), key=str.lower)


def _usage_table(job: Ad, slot: Ad) -> list[str]:
    if traits_of(job).runs_beside_schedd:
        return []
    units = {"Disk": " (KB)", "Memory": " (MB)"}
    lines = ["\tPartitionable Resources :    Usage  Request Allocated "]
    for name in _resources(slot):
        used, asked = str(job.integer(f"{name}Usage")), job.integer(f"Request{name}", target=slot)
        if name == "Cpus" and job.number("CpusUsage"):
            used = f"{job.number('CpusUsage'):.2f}"
        label = name + units.get(name, "")
        lines.append(f"\t   {label:<20} : {used:>8} {asked:>8} {slot.integer(name):>9} ")
    times = {
        "TimeExecute (s)": "ActivationExecutionDuration",
        "TimeSlotBusy (s)": "ActivationDuration",
    }
    return lines + [
        f"\t   {label:<20} : {job.integer(name):>8} {'':>8} {'':>9} "
        for label, name in times.items()
    ]
