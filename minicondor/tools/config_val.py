"""mc_config_val: prints the values of config knobs."""

import re
import sys

from minicondor.client.session import Session
from minicondor.config import Config, Host, load_config, templates
from minicondor.config.dumps import assignment
from minicondor.config.predefined import DEFAULTS
from minicondor.errors import UserError

from .options import Command, Flag, Options

_DAEMONS = ("master", "schedd", "startd", "collector", "negotiator")

COMMAND = Command(
    "mc_config_val",
    "[FLAGS] NAME... | use CATEGORY[:TEMPLATE]",
    "Print the values of config knobs, or what a `use` line stands for.",
    [
        Flag("v|erbose", "", "also show where each was set, and its unexpanded value"),
        Flag("d|ump", "", "show every knob whose name matches a NAME, as a regular expression"),
        Flag("sum|mary", "", "show every knob that was set"),
        Flag("raw", "", "do not expand macros"),
        Flag("ex|panded", "", "expand macros, even with -dump"),
        Flag("def|ault", "", "show the default value"),
        Flag("mac|ro", "", "expand each NAME as if it were a value"),
        Flag("con|fig", "", "list the files that set knobs"),
        Flag("sub|system", "NAME", "see the config as this kind of daemon does"),
        Flag("l|ocal-name n|ame", "NAME", "see it as the daemon or node of this name does"),
        *(Flag(f"{name[:3]}|{name[3:]}", "", f"-subsystem {name.upper()}") for name in _DAEMONS),
        Flag("root|-config", "FILE", "read this file, not the pool's config"),
        Flag("mix|edcase", "", "keep the letter case of names, as is always done"),
    ],
    version="version",
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    names = options.positionals
    if len(names) > 1 and names[0].lower() == "use":
        _show_template("".join(names[1:]))
        return 0
    config = _config(options, session)
    if "config" in options:
        places = filter(None, map(config.definition, config.defined()))
        sources = dict.fromkeys(found.place.source for found in places if found.place.line)
        print("Configuration source:", file=sys.stderr)
        print("".join(f"\t{source}\n" for source in sources if ", use " not in source), end="")
    elif "dump" in options or "summary" in options:
        _dump(config, options)
    elif not names:
        raise UserError("name a knob, or give -dump to see them all. See mc_config_val -help.")
    elif "macro" in options:
        for text in names:
            print(config.macros().expand(text))
    else:
        return max(_show(name, config, options) for name in names)
    return 0


def _config(options: Options, session: Session) -> Config:
    path = options.value("root-config")
    config = (
        load_config(path, host=Host.detect(), environ=session.environ) if path else session.config
    )
    subsystem = options.value("subsystem") or options.last(*_DAEMONS) or "TOOL"
    return config.scoped(subsystem.upper(), options.value("local-name"))


def _value(name: str, config: Config, options: Options, expand: bool) -> str | None:
    if expand and "default" not in options:
        return config.get(name)
    found = DEFAULTS.get(name.lower()) if "default" in options else config.definition(name)
    return found.raw if found and found.raw else None


def _show(name: str, config: Config, options: Options) -> int:
    value = _value(name, config, options, expand="raw" not in options)
    if value is None:
        print(f"Not defined: {name}", file=sys.stderr)
        return 1
    if "verbose" in options:
        print(f"{name} = {value}\n{_origin(name, config)}")
    else:
        print(value)
    return 0


def _origin(name: str, config: Config) -> str:
    found = config.definition(name)
    raw = f" # raw: {found.name} = {found.raw}\n" if found else ""
    return f" # at: {config.where(name)}\n{raw}"


def _dump(config: Config, options: Options) -> None:
    try:
        patterns = [re.compile(text, re.I) for text in options.positionals or [""]]
    except re.error as error:
        raise UserError(f"{error.pattern!r} is not a regular expression: {error}") from None
    print(f"# Configuration from machine: {config.text('FULL_HOSTNAME')}\n")
    names = config.defined() if "summary" in options else sorted(config.known(), key=str.lower)
    for name in names:
        if any(pattern.search(name) for pattern in patterns):
            value = _value(name, config, options, expand="expanded" in options) or ""
            print(assignment(name, value) if "\n" in value else f"{name} = {value}")
            if "verbose" in options:
                print(_origin(name, config))


def _show_template(wanted: str) -> None:
    category, _, name = wanted.partition(":")
    if name:
        heading, lines = "is", templates.lookup(category, name).splitlines()
    else:
        heading, lines = "accepts", list(templates.in_category(category))
    print(f"use {wanted} {heading}", *lines, sep="\n  ")
