"""HTCondor's protocol for file transfer plugins: which one is called, how, and what it answers."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from minicondor.classad import Ad, ParseError, parse_ads, quote
from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.jobs import urls

from .transfer import Copy

ASKED_FILE = ".plugin.in"
ANSWERED_FILE = ".plugin.out"


def pool_plugins(config: Config) -> dict[str, str]:
    """By scheme, the programs of FILETRANSFER_PLUGINS."""
    enabled = config.boolean("ENABLE_URL_TRANSFERS")
    return urls.plugins_by_scheme(config.text("MINICONDOR_PLUGINS")) if enabled else {}


def abilities(config: Config) -> dict[str, bool | str]:
    """What a slot's ad says of URLs."""
    if not config.boolean("ENABLE_URL_TRANSFERS"):
        return {}
    methods = ",".join(pool_plugins(config))
    return {"HasJobTransferPlugins": True, "HasFileTransferPluginMethods": methods}


class Call(NamedTuple):
    """One run of a plugin. Its copies all go the same way."""

    program: str
    copies: Sequence[Copy]
    takes_one_file: bool
    """It has the older protocol: a source and a destination in, and only an exit status out."""

    @property
    def uploads(self) -> bool:
        return urls.is_url(self.copies[0].destination)

    def command(self, scratch: str) -> list[str]:
        if self.takes_one_file:
            return [self.program, self.copies[0].source, self.copies[0].destination]
        files = "-infile", f"{scratch}/{ASKED_FILE}", "-outfile", f"{scratch}/{ANSWERED_FILE}"
        return [self.program, *files, *(["-upload"] if self.uploads else [])]

    def request(self) -> str:
        """The text of ASKED_FILE."""
        paths = (copy.source if self.uploads else copy.destination for copy in self.copies)
        return "".join(
            f"[ Url = {quote(_url_of(copy))}; LocalFileName = {quote(path)} ]\n"
            for copy, path in zip(self.copies, paths, strict=True)
        )

    def problem(self, answered: str, ending: str | None) -> str | None:
        """What went wrong, from the text of ANSWERED_FILE and, if it failed, how the run ended."""
        name = posixpath.basename(self.program)
        try:
            answers = parse_ads(answered)
        except ParseError:
            answers = []
        failed = next((each for each in answers if not each.boolean("TransferSuccess")), None)
        url = _url_of(self.copies[0])
        if failed is not None:
            url = failed.string("TransferUrl", url)
            details = failed.string("TransferError", f"the plugin {name} gave no reason")
        elif ending:
            details = f"the plugin {name} {ending}"
        elif not self.takes_one_file and len(answers) < len(self.copies):
            details = f"the plugin {name} answered for {len(answers)} of {len(self.copies)} files"
        else:
            return None
        return f"using protocol {urls.scheme_of(url)}. Details: {details} ( URL file = {url} )"


def plan_calls(copies: Sequence[Copy], config: Config, job: Ad, scratch: str) -> list[Call]:
    """Raises UserError if a scheme has no plugin. A job's own plugin beats the pool's."""
    brought = urls.plugins_by_scheme(job.string("TransferPlugins"))
    programs = pool_plugins(config)
    programs.update({each: f"{scratch}/{urls.file_name(name)}" for each, name in brought.items()})
    by_program = defaultdict(list)
    for copy in copies:
        scheme = urls.scheme_of(_url_of(copy))
        if scheme not in programs:
            raise UserError(
                f"this pool has no plugin for {_url_of(copy)}: name one in FILETRANSFER_PLUGINS, "
                "or in the job's transfer_plugins"
            )
        by_program[programs[scheme]].append(copy)
    older = urls.plugins_by_scheme(config.text("MINICONDOR_ONE_FILE_PLUGINS")).values()
    calls: list[Call] = []
    for program, its_copies in by_program.items():
        batches = [[copy] for copy in its_copies] if program in older else [its_copies]
        calls += (Call(program, batch, program in older) for batch in batches)
    return calls


def _url_of(copy: Copy) -> str:
    return copy.destination if urls.is_url(copy.destination) else copy.source
