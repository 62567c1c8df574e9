"""Reads config files, settings and `_CONDOR_*` variables, in their order."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from minicondor.errors import UserError

from . import newer, templates
from .conditions import Conditions
from .host import Host
from .machine_files import MachineFiles, differences
from .macros import NAME, Definition
from .predefined import DEFAULT, DETECTED, POOL_FOLDER, host_facts
from .reader import Reader, at, excerpt
from .scopes import SUBSYSTEMS
from .site import Site
from .source import Place, Source, read_shipped, split_list
from .values import Config

PROFILES = ("fast", "htcondor-23", "condor-6.7", "condor-6.6")

_PERSONAL_POOL = "MASTER COLLECTOR NEGOTIATOR STARTD SCHEDD"


def load_config(path: str | None, *, host: Host, environ: Mapping[str, str]) -> Config:
    """Load a tool's config: the defaults, one file with its local ones, then `_CONDOR_*`."""
    reader = _ConfigReader(host, environ)
    if path not in (None, "ONLY_ENV"):
        reader.read_description([str(path)])
    reader.read_environment()
    return reader.config


def load_pool_config(
    *,
    host: Host,
    profile: str = "fast",
    files: Sequence[str] = (),
    extra: str = "",
    settings: Sequence[str] = (),
    nodes: int | None = None,
    site: Site | None = None,
    machines: Sequence[MachineFiles] = (),
    paths: Mapping[str, str] | None = None,
    environ: Mapping[str, str],
) -> Config:
    """Load a pool's config, and check every knob's value.

    `site` has the machines of a saved listing, if the pool is to copy them. `paths` are the knobs
    that say where the parts of the pool's folder are. Only a live pool has them.
    """
    try:
        cwd = os.getcwd()
    except FileNotFoundError:
        raise UserError("the current folder has been removed: change to one that exists") from None
    if site and nodes is not None:
        raise UserError("give either nodes or slots: a listing says what machines there are")
    return _load(
        _PoolOptions(
            host,
            profile,
            files,
            extra,
            settings,
            nodes,
            site,
            machines,
            paths or {},
            dict(environ),
            cwd,
        )
    )


def site_of(config: Config) -> Site | None:
    """The listed machines that a pool's config was made for, if it was."""
    return config.options.site if isinstance(config, _PoolConfig) else None


def read_again(config: Config) -> Config:
    """Load a pool's config again, from the folder and environment of the first loading."""
    if not isinstance(config, _PoolConfig):
        return config
    for name in config.options.files:
        path = os.path.join(config.options.cwd, name)
        if (
            path != os.devnull
            and os.path.exists(path)
            and not (os.path.isfile(path) or os.path.isdir(path))
        ):
            raise UserError(f"{name} is not a plain file, so it cannot be read again")
    from .review import check_layout

    anew = _load(config.options)
    if not config.options.site:
        anew.warnings.extend(check_layout(anew, config))
    return anew


def amended(config: Config, text: str) -> Config:
    """Load a pool's config again, as if its config text ended with these lines."""
    if not isinstance(config, _PoolConfig):
        raise UserError("only a pool's config can be amended")
    return _load(config.options._replace(extra=f"{config.options.extra}\n\n{text}"))


class _PoolOptions(NamedTuple):
    """The arguments of `load_pool_config`, kept so that mc_reconfig can load it again."""

    host: Host
    profile: str
    files: Sequence[str]
    extra: str
    settings: Sequence[str]
    nodes: int | None
    site: Site | None
    machines: Sequence[MachineFiles]
    paths: Mapping[str, str]
    environ: Mapping[str, str]
    cwd: str


class _PoolConfig(Config):
    options: _PoolOptions


def _load(options: _PoolOptions) -> Config:
    from . import review
    from .unread import unread_warnings

    if options.profile not in PROFILES:
        raise UserError(
            f"there is no profile {options.profile!r}: choose from {', '.join(PROFILES)}"
        )
    reader = _read_pool(options)
    _read_machine_files(reader, options)
    given, consulted = dict(reader.macros.table), set(reader.macros.used)
    for name, path in options.paths.items():
        reader.assign(name, _literal(path), POOL_FOLDER)
    runs_scripts = bool(options.paths) and not options.site
    with reader.noting_errors():
        _complete(reader, options, runs_scripts)
    config = _PoolConfig(reader.macros.table, reader.facts, options.environ, reader.warnings)
    config.options = options
    review.refuse_errors(config, reader.errors or [])
    warnings = [
        *reader.warnings,
        *review.warnings(config, runs_scripts=runs_scripts),
        *unread_warnings(given, consulted, config, reader.unused),
    ]
    if config.boolean(newer.KNOB):
        warnings += [*reader.too_new, *newer.macro_warnings(given.values())]
    config.warnings[:] = dict.fromkeys(warnings)
    return config


def _read_pool(options: _PoolOptions) -> "_ConfigReader":
    """Read each source in its turn. The mistakes in them are in the reader's `errors`."""
    from . import installed

    reader = _ConfigReader(options.host, options.environ, options.cwd)
    reader.errors = []
    reader.assign("DAEMON_LIST", _PERSONAL_POOL, Place("<Default>"))
    reader.assign("CONDOR_HOST", "127.0.0.1", Place("<Default>"))
    for name, text in installed.defaults(options.environ).items() if options.paths else ():
        reader.assign(name, _literal(text), Place("<Default>"))
    reader.read_shipped(options.profile)
    if options.site:
        reader.warnings += options.site.warnings
        for name, text in options.site.settings.items():
            reader.assign(name, _literal(text), Place("--slots"))
        reader.macros.table.update(options.site.definitions)
    if options.files:
        reader.read_description(options.files)
    elif not options.site:
        reader.read_shipped("default")
    with reader.noting_errors():
        reader.read("the pool's config text", options.extra)
    for setting in options.settings:
        name, equals, value = setting.partition("=")
        if not equals or not re.fullmatch(f"{NAME}+", name.strip()):
            raise UserError(f"--set needs KNOB=VALUE, not {excerpt(setting)}")
        reader.assign(name.strip(), value.strip(), Place("--set"))
    reader.read_environment()
    if options.nodes is not None:
        reader.assign("MINICONDOR_NODES", str(options.nodes), Place("--nodes"))
    return reader


def _read_machine_files(reader: "_ConfigReader", options: _PoolOptions) -> None:
    pool, host = reader.facts | reader.macros.table, options.host
    for number, (nodes, files, cpus, memory) in enumerate(options.machines, 1):
        sized = host._replace(cpus=cpus or host.cpus, memory=memory or host.memory)
        own = _read_pool(options._replace(host=sized, files=[*options.files, *files]))
        for name, raw, place in differences(pool, own.facts | own.macros.table):
            whole = f"machine{number}.{name}"
            reader.macros.table[whole.lower()] = Definition(whole, raw, place)
        for node in nodes:
            reader.assign(f"node{node}.MINICONDOR_MACHINE", f"machine{number}", DEFAULT)
        reader.take_notes_of(own)


def _complete(reader: "_ConfigReader", options: _PoolOptions, runs_scripts: bool) -> None:
    """Add what follows from the settings: daemons, the schedd's name, maps and inventories."""
    from .installed import findings
    from .roles import whole_daemon_list
    from .schedd_name import schedd_name
    from .scripts import take_inventories
    from .user_maps import read_map_files

    config, cwd, warnings = reader.config, options.cwd, reader.warnings
    has_machines = bool(options.nodes or options.site)
    daemons, said = whole_daemon_list(config, reader.daemons, has_machines=has_machines)
    warnings += said
    found = [*take_inventories(config, cwd, options.environ, warnings, may_run=runs_scripts)]
    # A capture is data, and so names no file to read or to run.
    if not (options.site and options.site.definitions):
        found += read_map_files(config, cwd, warnings)
        if options.paths:
            found += findings(config, options.environ, cwd).items()
    if config.scoped("SCHEDD").text("SCHEDD_NAME"):
        found.append(("MINICONDOR_SCHEDD", schedd_name(config)))
    if daemons != config.names("DAEMON_LIST"):
        reader.assign("DAEMON_LIST", " ".join(daemons), Place(config.where("DAEMON_LIST")))
    for name, text in found:
        reader.assign(name, _literal(text), DEFAULT)


def _literal(text: str) -> str:
    return text.replace("$", "$(DOLLAR)")


def read_dump(
    text: str, facts: Mapping[str, Definition], environ: Mapping[str, str]
) -> dict[str, Definition]:
    """The definitions in what `Config.dump` wrote."""
    reader = _ConfigReader(Host("", 1, 1, "", ""), environ)
    reader.facts.update(facts)
    reader.read("the pool's config", text)
    return reader.macros.table


def read_as_data(name: str, text: str, host: Host) -> tuple[dict[str, Definition], list[str]]:
    """The definitions in another host's config, and warnings. It reads no file and runs nothing."""
    reader = _DataReader(host, {})
    reader.read(name, text)
    table = reader.macros.table
    for key in "local_config_file", "local_config_dir":
        if (found := table.pop(key, None)) and found.raw:
            reader.warnings.append(f"{found.place}: {found.name} is not followed in a capture")
    return table, reader.warnings


class _ConfigReader(Reader):
    def __init__(self, host: Host, environ: Mapping[str, str], cwd: str = ".") -> None:
        self._host = host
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
        warnings: list[str] = []
        super().__init__(Config({}, self.facts, environ, warnings).macros(), cwd, warnings)

    @property
    def config(self) -> Config:
        """All that has been read so far."""
        return Config(self.macros.table, self.facts, self.macros.environ, self.warnings)

    def read_shipped(self, name: str) -> None:
        self.read(f"{name}.config", read_shipped(f"{name}.config"))

    def read_description(self, files: Sequence[str]) -> None:
        """Read files and folders of files, and then the local ones that they name."""
        root = os.path.dirname(os.path.abspath(self._path(files[0])))
        self.macros.define("CONFIG_ROOT", root, Place("<Config file>"))
        for name in files:
            for path in self._list_folder(name) if os.path.isdir(self._path(name)) else [name]:
                with self.noting_errors():
                    self.read(path, self.fetch(path))
            self._note_daemons()
        seen: set[str] = set()
        # A local file may itself change either list. `|`, unlike `or`, reads both in each round.
        while self._read_local_folders(seen) | self._read_local_files(seen):
            self._note_daemons()

    def _note_daemons(self) -> None:
        with suppress(UserError):  # It may refer to what a later file sets.
            listed = self.config.text("DAEMON_LIST").removeprefix(_PERSONAL_POOL)
            self.daemons += ["MASTER", *split_list(listed)]

    def take_notes_of(self, other: "_ConfigReader") -> None:
        """Add what another reader has found wrong, unused or consulted."""
        self.errors = [*(self.errors or ()), *(other.errors or ())]
        self.warnings += other.warnings
        self.unused += other.unused
        self.too_new += other.too_new
        self.macros.used |= other.macros.used

    def read_environment(self) -> None:
        for variable, value in self.macros.environ.items():
            if variable[:8].upper() == "_CONDOR_" and re.fullmatch(f"{NAME}+", variable[8:]):
                with at(variable):
                    self.assign(variable[8:], value.strip(), Place(variable))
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
        prefix, _, plain = name.partition(".")
        self.macros.define(name, value, place, plain if prefix.lower() in SUBSYSTEMS else "")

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
        folders = [f for f in split_list(self._local_setting("LOCAL_CONFIG_DIR")) if f not in seen]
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
        names = [n for n in ([listed] if is_command else split_list(listed)) if n not in seen]
        seen.update(names)
        place = self.config.where("LOCAL_CONFIG_FILE")
        for name in names:
            missing = not is_command and not os.path.exists(self._path(name))
            if not missing or self.config.boolean("REQUIRE_LOCAL_CONFIG_FILE"):
                with self.noting_errors(), at(place):
                    self.read_nested(name, self.fetch(name))
        return bool(names)


class _DataReader(_ConfigReader):
    def _direct(self, keyword: str, words: list[str], text: str, place: Place) -> None:
        if keyword == "include":
            self.warnings.append(f"{place}: an include is not followed in a capture")
        else:
            super()._direct(keyword, words, text, place)
