"""A DAG's own config, on top of its pool's."""

from collections.abc import Mapping

from .config_reader import ConfigReader
from .host import Host
from .unread import unread_warnings
from .values import Config


def overlaid(config: Config, name: str, text: str, environ: Mapping[str, str]) -> Config:
    """A config with a file's text added, and then the `_CONDOR_DAGMAN_*` variables."""
    reader = ConfigReader(Host("", 1, 1, "", ""), environ)
    reader.facts.update(config.facts)
    reader.macros.table.update(config.table)
    reader.read(name, text)
    own = {key: found for key, found in reader.macros.table.items() if found.place.source == name}
    if own:
        reader.warnings += unread_warnings(own, reader.macros.used, config, ())
    reader.read_variables("DAGMAN_")
    return reader.config
