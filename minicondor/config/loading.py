"""Loads a tool's or a pool's config from its sources, in their order."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minicondor.errors import UserError

from . import newer
from .config_reader import PERSONAL_POOL, ConfigReader, DataReader
from .host import Host
from .machine_files import MachineFiles, differences
from .macros import NAME, Definition
from .predefined import DEFAULT, POOL_FOLDER
from .reader import excerpt
from .site import Site
from .source import Place
from .values import Config

PROFILES = ("fast", "htcondor-23", "condor-6.7", "condor-6.6")


def load_config(path: str | None, *, host: Host, environ: Mapping[str, str]) -> Config:
    """Load a tool's config: the defaults, one file with its local ones, then `_CONDOR_*`."""
    reader = ConfigReader(host, environ)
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


def _read_pool(options: _PoolOptions) -> ConfigReader:
    """Read each source in its turn. The mistakes in them are in the reader's `errors`."""
    from . import installed

    reader = ConfigReader(options.host, options.environ, options.cwd)
    reader.errors = []
    reader.assign("DAEMON_LIST", PERSONAL_POOL, Place("<Default>"))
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
        reader.read_description(options.files, are_copies=True)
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


def _read_machine_files(reader: ConfigReader, options: _PoolOptions) -> None:
    from .roles import local_daemons

    pool, host = reader.facts | reader.macros.table, options.host
    for number, (nodes, files, cpus, memory) in enumerate(options.machines, 1):
        sized = host._replace(cpus=cpus or host.cpus, memory=memory or host.memory)
        own = _read_pool(options._replace(host=sized, files=[*options.files, *files]))
        for name, raw, place in differences(pool, own.facts | own.macros.table):
            whole = f"machine{number}.{name}"
            reader.macros.table[whole.lower()] = Definition(whole, raw, place)
        for node in nodes:
            reader.assign(f"node{node}.MINICONDOR_MACHINE", f"machine{number}", DEFAULT)
        if not own.errors and (
            further := [
                n for n in local_daemons(own.config) if n not in local_daemons(reader.config)
            ]
        ):
            own.warnings.append(
                f"{own.config.where('DAEMON_LIST')}: a node is one startd, so it does without "
                + ", ".join(further).upper()
            )
        reader.take_notes_of(own)


def _complete(reader: ConfigReader, options: _PoolOptions, runs_scripts: bool) -> None:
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
    reader = ConfigReader(Host("", 1, 1, "", ""), environ)
    reader.facts.update(facts)
    reader.read("the pool's config", text)
    return reader.macros.table


def read_as_data(name: str, text: str, host: Host) -> tuple[dict[str, Definition], list[str]]:
    """The definitions in another host's config, and warnings. It reads no file and runs nothing."""
    reader = DataReader(host, {})
    reader.read(name, text)
    table = reader.macros.table
    for key in "local_config_file", "local_config_dir":
        if (found := table.pop(key, None)) and found.raw:
            reader.warnings.append(f"{found.place}: {found.name} is not followed in a capture")
    return table, reader.warnings
