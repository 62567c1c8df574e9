"""Which files go into a job's scratch folder and come back out, and where the job finds them."""

import errno
import posixpath as path
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

from minicondor.classad import Ad
from minicondor.jobs import urls
from minicondor.jobs.checkpoints import checkpoints_itself
from minicondor.jobs.endings import Exit
from minicondor.jobs.universes import traits_of
from minicondor.jobs.words import file_list, output_remaps

from .environment import OUR_FILES

_NULL = "/dev/null"
_CAPTURES = {"Out": "_condor_stdout", "Err": "_condor_stderr"}


@dataclass(frozen=True, slots=True)
class Copy:
    """A file or folder to copy. A source that ends in a slash stands for a folder's contents."""

    source: str
    destination: str
    optional: bool = False
    """No failure matters."""
    make_parents: bool = False
    if_present: bool = False
    leaving_out: frozenset[str] = frozenset()
    """Paths within a folder that is the source."""

    @property
    def has_url(self) -> bool:
        """Whether one end is a URL, so that a plugin must make the copy."""
        return urls.is_url(self.source) or urls.is_url(self.destination)


def transfers_files(job: Ad, slot: Ad) -> bool:
    """Whether the job's files are copied to the slot and back, and not used where they are."""
    if traits_of(job).runs_beside_schedd:
        return False
    should = job.string("ShouldTransferFiles", "IF_NEEDED").upper()
    if should != "IF_NEEDED":
        return should == "YES"
    return job.string("FileSystemDomain").lower() != slot.string("FileSystemDomain").lower()


def _remaps_within(name: str, remaps: Mapping[str, str]) -> dict[str, str]:
    """By their paths in the scratch folder, the remapped files of an output that is a folder.

    A remap names a file of `dir` as `dir/file`, and one of `dir/` as `file`.
    """
    if name.endswith("/"):
        return {path.normpath(name + old): new for old, new in remaps.items() if old != name}
    return {old: new for old, new in remaps.items() if old.startswith(f"{name}/")}


class Outputs(Enum):
    """What leaves the scratch folder when a job is over."""

    NOTHING = auto()
    RESULTS = auto()
    PARTIAL_RESULTS = auto()
    """The job did not finish, so a file that is missing is no failure."""
    CHECKPOINT = auto()


def sends_output(job: Ad, slot: Ad, which: Outputs, exit_: Exit | None) -> bool:
    """Whether any transfer follows the end of a job's process."""
    if which is Outputs.NOTHING or not transfers_files(job, slot):
        return False
    if which is Outputs.CHECKPOINT:
        return job.string("WhenToTransferOutput").upper() == "ON_EXIT_OR_EVICT"
    return "FailureFiles" in job or not _has_failed(job, exit_)


def checkpoint_folder(spool: str, node: int) -> str:
    return path.join(spool, f"saved.{node}")


def _has_failed(job: Ad, exit_: Exit | None) -> bool:
    """Whether the job wants its outputs only `on_success`, and has ended otherwise.

    As in HTCondor, a job that names no exit code for success never fails.
    """
    if (
        job.string("WhenToTransferOutput").upper() != "ON_SUCCESS"
        or "JobSuccessExitCode" not in job
    ):
        return False
    return not exit_ or exit_.by_signal or exit_.code != job.integer("JobSuccessExitCode")


class Transfer:
    def __init__(self, job: Ad, slot: Ad, scratch: str, spool: str) -> None:
        self._job = job
        self._scratch = scratch
        self._spool = spool
        self._iwd = job.string("Iwd")
        self.active = transfers_files(job, slot)
        self.folder = scratch if self.active else self._iwd
        self.sends_executable = self.active and job.boolean("TransferExecutable", True)
        self._when = job.string("WhenToTransferOutput").upper()
        self.saves_on_eviction = self.active and self._when == "ON_EXIT_OR_EVICT"
        self._keeps_paths = job.boolean("PreserveRelativePaths")

    @property
    def executable(self) -> str:
        command = self._job.string("Cmd")
        return path.join(self.folder, path.basename(command) if self.sends_executable else command)

    @property
    def image(self) -> str:
        """The job's ContainerImage, or where that input is if files are not transferred."""
        image = self._job.string("ContainerImage")
        given = filter(self._is_image, file_list(self._job.string("TransferInput")))
        name = next(given, "").rstrip("/")
        if not name:
            return image
        return self.arrival(self._scratch, name) if self.active else name

    def _is_image(self, name: str) -> bool:
        image = self._job.string("ContainerImage")
        return bool(image) and name.rstrip("/").rpartition("/")[2] == image

    def stream(self, which: str) -> str:
        """Where the job's "In", "Out" or "Err" is while it runs."""
        name = self._job.string(which) or _NULL
        if not self.copies(which):
            streamed = self._job.boolean(f"Stream{which}")
            return path.join(self._iwd if streamed else self.folder, name)
        if which == "In":
            return path.join(self._scratch, urls.file_name(name))
        shares_stdout = self.copies("Out") and name == self._job.string("Out")
        return path.join(self._scratch, _CAPTURES["Out" if shares_stdout else which])

    def copies(self, which: str) -> bool:
        """Whether the job's "In", "Out" or "Err" is transferred."""
        return (
            self.active
            and self._job.string(which) not in ("", _NULL)
            and self._job.boolean(f"Transfer{which}", True)
            and not self._job.boolean(f"Stream{which}")
        )

    def inputs(self) -> list[Copy]:
        if not self.active:
            return []
        listed = file_list(self._job.string("TransferInput"))
        # The slash after an image's name says that it is a folder, which must arrive as one.
        names = [name.rstrip("/") if self._is_image(name) else name for name in listed]
        copies = [
            Copy(self._at_home(name), self.arrival(self._scratch, name), make_parents=True)
            for name in names
        ]
        for plugin in set(urls.plugins_by_scheme(self._job.string("TransferPlugins")).values()):
            copies.append(Copy(self._at_home(plugin), f"{self._scratch}/{urls.file_name(plugin)}"))
        if self.sends_executable:
            copies.append(Copy(path.join(self._iwd, self._job.string("Cmd")), self.executable))
        if self.copies("In"):
            copies.append(Copy(self._at_home(self._job.string("In")), self.stream("In")))
        return copies

    def saved(self) -> list[Copy]:
        """What an earlier run left at its last checkpoint, or when it was evicted."""
        has_some = self.saves_on_eviction or (self.active and checkpoints_itself(self._job))
        return [Copy(self.checkpoint_folder, self._scratch, optional=True)] if has_some else []

    def checkpoint(self, changed: Iterable[str], folder: str) -> list[Copy]:
        """What a job that checkpoints itself saves in `folder`. Files keep their relative paths."""
        listed = file_list(self._job.string("TransferCheckpoint")) or self._output_names(changed)

        def save(name: str) -> Copy:
            is_inside = not path.isabs(name) and ".." not in name.split("/")
            to = path.join(folder, name) if is_inside else self.arrival(folder, name)
            is_stream = name in _CAPTURES.values()
            return Copy(path.join(self._scratch, name), to, make_parents=True, if_present=is_stream)

        return list(map(save, (*listed, *_CAPTURES.values())))

    @property
    def manifest(self) -> str:
        """The folder in which the starter lists the job's files and environment, if it is to."""
        job = self._job
        if name := job.string("ManifestDir"):
            return path.basename(name.rstrip("/"))
        usual = f"{job.integer('ClusterId')}_{job.integer('ProcId')}_manifest"
        return usual if job.boolean("ManifestDesired") else ""

    def outputs(self, which: Outputs, changed: Iterable[str], exit_: Exit | None) -> list[Copy]:
        """`changed` are the top-level files that the job has made or altered."""
        if which is Outputs.CHECKPOINT:
            return self._to_save(changed) if self.saves_on_eviction else []
        return self._results(changed, exit_, optional=which is Outputs.PARTIAL_RESULTS)

    def _to_save(self, changed: Iterable[str]) -> list[Copy]:
        return [
            Copy(
                path.join(self._scratch, name),
                path.join(self.checkpoint_folder, name),
                optional=True,
                make_parents=True,
            )
            for name in self._output_names(changed)
        ]

    def _results(self, changed: Iterable[str], exit_: Exit | None, *, optional: bool) -> list[Copy]:
        folder = self._job.string("OutputDirectory")

        def back(name: str, to: str, *, if_present: bool = False) -> Copy:
            # HTCondor makes the folders of a relative name, and not those of an absolute one.
            source = path.join(self._scratch, name)
            destination = self._at_home(to if urls.is_url(to) else path.join(folder, to))
            return Copy(source, destination, optional, not path.isabs(to), if_present)

        if not _has_failed(self._job, exit_):
            names = [*self._output_names(changed), *filter(None, [self.manifest])]
        elif "FailureFiles" in self._job:
            names, optional = file_list(self._job.string("FailureFiles")), True
        else:
            return []
        streams = {self.stream(each): each for each in _CAPTURES if self.copies(each)}
        copies = [back(at, self._job.string(each), if_present=True) for at, each in streams.items()]
        if remote := next((copy.destination for copy in copies if copy.has_url), None):
            raise OSError(errno.EPERM, "A job's output or error cannot go to a URL", remote)
        if urls.is_url(place := self._job.string("OutputDestination")):
            return [
                *copies,
                *(back(each, path.join(place, self.arrival("", each))) for each in names),
            ]
        remaps = output_remaps(self._job.string("TransferOutputRemaps"))
        for name in names:
            to = remaps.get(name) or remaps.get(path.basename(name)) or self.arrival("", name)
            inner = _remaps_within(name, remaps)
            left_out = frozenset(
                path.join(self._scratch, each) for each in (*inner, *OUR_FILES, *_CAPTURES.values())
            )
            copies.append(replace(back(name, to), leaving_out=left_out))
            copies += (back(old, new, if_present=True) for old, new in inner.items())
        return copies

    def _output_names(self, changed: Iterable[str]) -> list[str]:
        if "TransferOutput" in self._job:
            return file_list(self._job.string("TransferOutput"))
        ours = {*_CAPTURES.values(), path.basename(self.executable)}
        return sorted(set(changed) - ours)

    @property
    def checkpoint_folder(self) -> str:
        return checkpoint_folder(self._spool, self._job.integer("Node"))

    def _at_home(self, name: str) -> str:
        """Where a file is on the submit side, or its URL."""
        return name if urls.is_url(name) else path.join(self._iwd, name)

    def arrival(self, folder: str, name: str) -> str:
        """Where a file lands in `folder`. A name that ends in a slash gives the folder itself."""
        if urls.is_url(name):
            return path.join(folder, urls.file_name(name))
        if path.basename(name) == "..":
            raise OSError(errno.EPERM, "A name that ends in .. cannot be transferred", name)
        whole = self._keeps_paths and not path.isabs(name) and ".." not in name.split("/")
        return path.join(folder, name if whole else path.basename(name))
