"""Reads another host's config as data: no file is opened, and no command is run."""

from .config_reader import ConfigReader
from .host import Host
from .macros import Definition
from .source import Place


class _DataReader(ConfigReader):
    def _direct(self, keyword: str, words: list[str], text: str, place: Place) -> None:
        if keyword == "include":
            self.warnings.append(f"{place}: an include is not followed in a capture")
        else:
            super()._direct(keyword, words, text, place)


def read_as_data(name: str, text: str, host: Host) -> tuple[dict[str, Definition], list[str]]:
    """The definitions in the text, and warnings."""
    reader = _DataReader(host, {})
    reader.read(name, text)
    table = reader.macros.table
    for key in "local_config_file", "local_config_dir":
        if (found := table.pop(key, None)) and found.raw:
            reader.warnings.append(f"{found.place}: {found.name} is not followed in a capture")
    return table, reader.warnings
