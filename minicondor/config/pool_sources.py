"""Reads the sources of a pool's config in their order, completes it, and checks it."""

import re

from minicondor.errors import UserError

from . import installed, newer, review
from .config_reader import PERSONAL_POOL, ConfigReader
from .machine_files import differences
from .macros import NAME, Definition, literal
from .pool_options import PROFILES, PoolConfig, PoolOptions
from .predefined import DEFAULT, POOL_FOLDER
from .reader import excerpt
from .roles import local_daemons, whole_daemon_list
from .schedd_name import schedd_name
from .scripts import take_inventories
from .source import Place
from .unread import unread_warnings
from .user_maps import read_map_files
from .values import Config


def load(options: PoolOptions) -> Config:
    if options.profile not in PROFILES:
        raise UserError(
            f"there is no profile {options.profile!r}: choose from {', '.join(PROFILES)}"
        )
    reader = _read_pool(options)
    _read_machine_files(reader, options)
    given = {key: each for key, each in reader.macros.table.items() if each not in reader.shipped}
    consulted = set(reader.macros.used)
    for name, path in options.paths.items():
        reader.assign(name, literal(path), POOL_FOLDER)
    runs_scripts = bool(options.paths) and not options.site
    with reader.noting_errors():
        _complete(reader, options, runs_scripts)
    config = PoolConfig(reader.macros.table, reader.facts, options.environ, reader.warnings)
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


def _read_pool(options: PoolOptions) -> ConfigReader:
    """Read each source in its turn. The mistakes in them are in the reader's `errors`."""
    reader = ConfigReader(options.host, options.environ, options.cwd)
    reader.errors = []
    reader.assign("DAEMON_LIST", PERSONAL_POOL, DEFAULT)
    reader.assign("CONDOR_HOST", "127.0.0.1", DEFAULT)
    if options.paths:
        for name, text in installed.defaults(options.environ).items():
            reader.assign(name, literal(text), DEFAULT)
    reader.read_shipped(options.profile)
    if options.site:
        reader.warnings += options.site.warnings
        for name, text in options.site.settings.items():
            reader.assign(name, literal(text), Place("--slots"))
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


def _read_machine_files(reader: ConfigReader, options: PoolOptions) -> None:
    pool, host = reader.facts | reader.macros.table, options.host
    for number, (nodes, files, cpus, memory) in enumerate(options.machines, 1):
        sized = host._replace(cpus=cpus or host.cpus, memory=memory or host.memory)
        own = _read_pool(options._replace(host=sized, files=[*options.files, *files]))
        for name, raw, place in differences(pool, own.facts | own.macros.table):
            whole = f"machine{number}.{name}"
            reader.macros.table[whole.lower()] = Definition(whole, raw, place)
        for node in nodes:
            reader.assign(f"node{node}.MINICONDOR_MACHINE", f"machine{number}", DEFAULT)
        if not own.errors:
            _warn_of_further_daemons(own, reader.config)
        reader.take_notes_of(own)


def _warn_of_further_daemons(machine: ConfigReader, pool: Config) -> None:
    config = machine.config
    if further := [name for name in local_daemons(config) if name not in local_daemons(pool)]:
        machine.warnings.append(
            f"{config.where('DAEMON_LIST')}: a node is one startd, so it does without "
            + ", ".join(further).upper()
        )


def _complete(reader: ConfigReader, options: PoolOptions, runs_scripts: bool) -> None:
    """Add what follows from the settings: daemons, the schedd's name, maps and inventories."""
    config, cwd, warnings = reader.config, options.cwd, reader.warnings
    has_machines = bool(options.nodes or options.site)
    daemons, said = whole_daemon_list(config, reader.daemons, has_machines=has_machines)
    warnings += said
    found = [*take_inventories(config, cwd, options.environ, warnings, may_run=runs_scripts)]
    # A capture is data, and so names no file to read or to run.
    if not (options.site and options.site.definitions):
        found += read_map_files(config, cwd, warnings)
        if options.paths:
            found += installed.findings(config, options.environ, cwd).items()
    if config.scoped("SCHEDD").text("SCHEDD_NAME"):
        found.append(("MINICONDOR_SCHEDD", schedd_name(config)))
    if daemons != config.names("DAEMON_LIST"):
        reader.assign("DAEMON_LIST", " ".join(daemons), Place(config.where("DAEMON_LIST")))
    for name, text in found:
        reader.assign(name, literal(text), DEFAULT)
