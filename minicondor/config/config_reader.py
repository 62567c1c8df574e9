"""Reads one host's config: its files, the local ones that they name, and `_CONDOR_*`."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from minicondor.errors import UserError

from . import newer, templates
from .conditions import Conditions
from .host import Host
from .macros import NAME, Definition
from .predefined import DETECTED, host_facts
from .reader import Reader, at, excerpt
from .scopes import alias_of
from .source import Place, Source, read_shipped, split_list
from .values import Config

PERSONAL_POOL = "MASTER COLLECTOR NEGOTIATOR STARTD SCHEDD"
_ETC = "/etc/condor/"


class ConfigReader(Reader):
    def __init__(self, host: Host, environ: Mapping[str, str], cwd: str = ".") -> None:
        self._host = host
        self._etc: str | None = None
        self.facts: dict[str, Definition] = {}
        user = environ.get("USER") or environ.get("LOGNAME", "")
        self._detect({"ARCH": host.arch, "OPSYS": host.opsys, "USERNAME": user, **host_facts(host)})
        self._detect({name.upper(): value for name, value in host.platform().items()})
        self.daemons: list[str] = []
        """All that DAEMON_LIST has held after one of the files that describe the pool."""
        self.unused: list[str] = []
        """The templates that were asked for, and that minicondor does not act on."""
        self.too_new: list[str] = []
        """A warning for each template that HTCondor 23 lacks."""
        self.shipped: set[Definition] = set()
        """The settings that minicondor itself has made, before any of the user's."""
        warnings: list[str] = []
        super().__init__(Config({}, self.facts, environ, warnings).macros(), cwd, warnings)

    @property
    def config(self) -> Config:
        """All that has been read so far."""
        return Config(self.macros.table, self.facts, self.macros.environ, self.warnings)

    def read_shipped(self, name: str) -> None:
        self.read(f"{name}.config", read_shipped(f"{name}.config"))
        self.shipped.update(self.macros.table.values())

    def read_description(self, files: Sequence[str], *, are_copies: bool = False) -> None:
        """Read files and folders of files, and then the local ones that they name.

        If they `are_copies`, the folder of one named `condor_config` stands for /etc/condor.
        """
        root = os.path.dirname(os.path.abspath(self._path(files[0])))
        self.macros.define("CONFIG_ROOT", root, Place("<Config file>"))
        seen = set(map(os.path.normpath, files)) if are_copies else set()
        for name in files:
            if are_copies and os.path.basename(name) == "condor_config":
                if self._etc is not None:  # That was another host's.
                    self._read_locals(seen)
                self._etc = os.path.dirname(name)
            for path in self._list_folder(name) if os.path.isdir(self._path(name)) else [name]:
                with self.noting_errors():
                    self.read(path, self.fetch(path))
            self._note_daemons()
        self._read_locals(seen)

    def located(self, name: str) -> str:
        if self._etc is not None and name.startswith(_ETC) and not name.endswith("|"):
            return os.path.normpath(os.path.join(self._etc, name.removeprefix(_ETC)))
        return name

    def _read_locals(self, seen: set[str]) -> None:
        # A local file may itself change either list. `|`, unlike `or`, reads both in each round.
        while self._read_local_folders(seen) | self._read_local_files(seen):
            self._note_daemons()

    def _note_daemons(self) -> None:
        with suppress(UserError):  # It may refer to what a later file sets.
            listed = self.config.text("DAEMON_LIST").removeprefix(PERSONAL_POOL)
            self.daemons += ["MASTER", *split_list(listed)]

    def take_notes_of(self, other: "ConfigReader") -> None:
        """Add what another reader has found wrong, unused or consulted."""
        self.errors = [*(self.errors or ()), *(other.errors or ())]
        self.warnings += other.warnings
        self.unused += other.unused
        self.too_new += other.too_new
        self.macros.used |= other.macros.used

    def read_variables(self, stem: str = "") -> None:
        """Read each `_CONDOR_KNOB` variable whose knob starts with `stem`."""
        for variable, value in self.macros.environ.items():
            if match := re.fullmatch(f"_CONDOR_({stem}{NAME}+)", variable, re.I | re.A):
                with at(variable):
                    self.assign(match[1], value.strip(), Place(variable))

    def read_environment(self) -> None:
        self.read_variables()
        name = self.config.text("NETWORK_HOSTNAME") or self._host.name
        facts = host_facts(self._host._replace(name=name))
        self._detect(facts)
        for fact in facts:
            if setting := self.macros.table.pop(fact.lower(), None):
                self.warnings.append(
                    f"{setting.place}: {fact} is detected, and cannot be set: "
                    "use NETWORK_HOSTNAME, NUM_CPUS or MEMORY"
                )

    def assign(self, name: str, value: str, place: Place) -> None:
        if name.startswith("+"):
            raise UserError(f"{name} belongs in a submit file: list it, bare, in SUBMIT_ATTRS")
        if "classad_user_mapfile_" in name.lower():
            value = self.located(value)
        self.macros.define(name, value, place, alias_of(name))

    def use(self, category: str, choices: str, place: Place) -> None:
        for name, text in templates.instantiate(category, choices):
            if newer.is_newer_template(name):
                self.too_new.append(f"{place}: {newer.warning(f'use {name}')}")
            if text is None:
                self.unused.append(f"use {name}")
            else:
                self.read_nested(f"{place}, use {name}", text)

    def other(self, line: str, place: Place, source: Source, conditions: Conditions) -> None:
        if line.startswith("[") and "=" not in line:
            return
        match = re.fullmatch(rf"({NAME}+)(?:\s*:|\s[^=:]*[=:])\s*(.*)", line, re.S)
        if not match or match[1].lower() in ("use", "include"):
            raise UserError(
                f"cannot read {excerpt(line)}: write NAME = value, with only letters, digits, "
                "`_` and `.` in the name"
            )
        self.warnings.append(f"{place}: {excerpt(line)} is read as `{match[1]} = {match[2]}`")
        self.assign(match[1], match[2], place)

    def _path(self, name: str) -> str:
        return os.path.join(self.cwd, name)

    def _detect(self, facts: dict[str, str]) -> None:
        for name, value in facts.items():
            self.facts[name.lower()] = Definition(name, value, DETECTED)

    def _local_setting(self, name: str) -> str:
        override = self.macros.environ.get(f"_CONDOR_{name}")
        return self.config.text(name) if override is None else self.macros.expand(override)

    def _read_local_folders(self, seen: set[str]) -> bool:
        listed = map(self.located, split_list(self._local_setting("LOCAL_CONFIG_DIR")))
        folders = [folder for folder in listed if folder not in seen]
        seen.update(folders)
        place = self.config.where("LOCAL_CONFIG_DIR")
        for folder in folders:
            if not os.path.isdir(self._path(folder)):
                self.warnings.append(
                    f"{place}: there is no folder {folder} here, so nothing is read from it"
                )
                continue
            with self.noting_errors(), at(place):
                for path in self._list_folder(folder):
                    self.read_nested(path, self.fetch(path))
        return bool(folders)

    def _list_folder(self, folder: str) -> list[str]:
        pattern = self.config.text("LOCAL_CONFIG_DIR_EXCLUDE_REGEXP")
        try:
            names = os.listdir(self._path(folder))
            names = [name for name in names if not (pattern and re.search(pattern, name))]
        except OSError as error:
            raise UserError(f"cannot list {folder}: {error.strerror}") from None
        except re.error as error:
            raise UserError(f"LOCAL_CONFIG_DIR_EXCLUDE_REGEXP is not valid: {error}") from None
        paths = [os.path.join(folder, name) for name in sorted(names)]
        return [path for path in paths if os.path.isfile(self._path(path))]

    def _read_local_files(self, seen: set[str]) -> bool:
        listed = self._local_setting("LOCAL_CONFIG_FILE")
        is_command = listed.endswith("|")
        written = [listed] if is_command else split_list(listed)
        names = {self.located(each): each for each in written if self.located(each) not in seen}
        seen.update(names)
        place = self.config.where("LOCAL_CONFIG_FILE")
        for name, as_written in names.items():
            missing = not is_command and not os.path.exists(self._path(name))
            if missing and not self.config.boolean("REQUIRE_LOCAL_CONFIG_FILE"):
                continue
            if missing and name != as_written:
                self.warnings.append(f"{place}: the copy has no {name}, so nothing is read from it")
            else:
                with self.noting_errors(), at(place):
                    self.read_nested(name, self.fetch(name))
        return bool(names)
