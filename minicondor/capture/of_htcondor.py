"""Captures a real HTCondor pool through its own commands, which only read."""

import time
from collections.abc import Mapping

from minicondor.classad import Ad
from minicondor.config import Host, load_config
from minicondor.errors import UserError
from minicondor.why.real_commands import RealCommands
from minicondor.why.real_config import real_settings

from .folder import HTCONDOR, About, Taken
from .jobs import older_than, schedd_of
from .scheduling_knobs import scheduling_knobs
from .secrets import without_secrets

_PATIENCE = 600.0
"""Seconds for one command. A week's history of a busy schedd takes minutes."""
_WAY_OUT = "run the command on a submit host, or save the files of a capture by hand"
_MOST_SENT = 10_000
"""The default of HISTORY_HELPER_MAX_HISTORY, which bounds what another host's schedd sends."""


def capture_htcondor(environ: Mapping[str, str], seconds: float) -> Taken:
    """With the history of so many seconds."""
    return _Reader(environ, int(time.time() - seconds)).take()


class _Reader:
    def __init__(self, environ: Mapping[str, str], since: int) -> None:
        self._environ = environ
        self._since = max(since, 0)
        self._unseen: list[str] = []

    def take(self) -> Taken:
        schedds = self._commands().ads("condor_status", "-schedd")
        names = [ad.string("Name") for ad in schedds]
        slots = self._commands().ads("condor_status")
        if not slots:
            raise UserError("condor_status lists no slots, so there is no pool to capture")
        negotiators = self._ask("The negotiator", "condor_status", "-negotiator")
        priorities = self._ask("User priorities", "condor_userprio", "-allusers", "-modular")
        jobs = [
            job
            for name in names
            for job in self._ask(f"The queue of {name}", "condor_q", "-name", name, "-allusers")
        ]
        taken = int(time.time())
        defrags = self._ask("Defrag", "condor_status", "-defrag")
        listings = {
            "slots": slots,
            "jobs": jobs,
            "history": self._histories(names),
            "priorities": priorities,
            "daemons": [*negotiators, *schedds, *defrags],
        }
        knobs = self._knobs(negotiators, schedds, slots)
        self._note_jobs_elsewhere(schedds, jobs)
        about = About(HTCONDOR, taken, self._since, self._unseen)
        return Taken(about, {name: without_secrets(ads) for name, ads in listings.items()}, knobs)

    def _commands(self, schedd: str | None = None) -> RealCommands:
        return RealCommands(self._environ, schedd, patience=_PATIENCE, way_out=_WAY_OUT)

    def _ask(self, what: str, *command: str) -> list[Ad]:
        try:
            return self._commands().ads(*command)
        except UserError as error:
            self._unseen.append(f"{what} could not be seen: {str(error).rstrip('.')}.")
            return []

    def _histories(self, schedds: list[str]) -> list[Ad]:
        """This host's history is read from its file, which has no limit and spares the schedd."""
        command = "condor_history", "-since", older_than(self._since)
        try:
            history = [ad for ad in self._commands().ads(*command) if schedd_of(ad) in schedds]
        except UserError:  # This host has no schedd, or its file is closed to us.
            history = []
        local = set(map(schedd_of, history))
        for name in (name for name in schedds if name not in local):
            own = self._ask(f"The history of {name}", *command, "-name", name)
            if len(own) == _MOST_SENT:
                self._since = max(self._since, own[-1].integer("EnteredCurrentStatus"))
                self._unseen.append(
                    f"{name} sent only its last {_MOST_SENT:,} jobs (HISTORY_HELPER_MAX_HISTORY), "
                    "so the history begins later. A capture on that host has them all."
                )
            history += own
        return history

    def _knobs(self, negotiators: list[Ad], schedds: list[Ad], slots: list[Ad]) -> dict[str, str]:
        """Those that are not at their defaults."""
        busiest = max(schedds, key=lambda ad: ad.integer("TotalJobAds"), default=Ad()).string(
            "Name"
        )
        negotiator = negotiators[0].string("Name") if negotiators else None
        machine = slots[0].string("Name").partition("@")[2] or slots[0].string("Name")
        try:
            settings, silent = real_settings(self._commands(busiest), negotiator, machine)
        except UserError as error:
            self._unseen.append(f"The config could not be seen: {str(error).rstrip('.')}.")
            return {}
        self._unseen += (
            f"The {name} did not tell its config, so this host's was read." for name in silent
        )
        if len({slot.string("Machine") for slot in slots}) > 1 and "startd" not in silent:
            self._unseen.append(
                f"PREEMPT, CLAIM_WORKLIFE and the like were read on {machine} alone."
            )
        if len(schedds) > 1 and "schedd" not in silent:
            self._unseen.append(f"The schedds' config was read on {busiest} alone.")
        if len(negotiators) > 1:
            self._unseen.append(
                f"Of the {len(negotiators)} negotiators, only {negotiator} was read."
            )
        usual = load_config(None, host=Host.detect(), environ={})
        knobs = scheduling_knobs(settings).items()
        return {name: text for name, text in knobs if "DOMAIN" in name or text != usual.text(name)}

    def _note_jobs_elsewhere(self, schedds: list[Ad], jobs: list[Ad]) -> None:
        if waiting := sum(ad.integer("JobsUnmaterialized") for ad in schedds):
            self._unseen.append(f"{waiting:,} jobs of late materialization are not yet in a queue.")
        if flocked := sum("RemotePool" in job for job in jobs):
            self._unseen.append(f"Other pools were not seen, and {flocked:,} jobs run in those.")
