"""The names of the files that surround a DAG. They lie beside its first DAG file."""

import posixpath
from typing import NamedTuple

from .files import Files
from .options import DagOptions

MOST_RESCUES = 999


class DagPaths(NamedTuple):
    """Names count from `cwd`."""

    cwd: str
    options: DagOptions

    def beside(self, suffix: str) -> str:
        return f"{self.options.dags[0]}.{suffix}"

    def absolute(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.cwd, name))

    @property
    def debug_log(self) -> str:
        name, folder = self.beside("dagman.out"), self.options.outfile_dir
        return posixpath.join(folder, posixpath.basename(name)) if folder else name

    def node_log(self, pattern: str, cluster: int, owner: str, node: str) -> str:
        """`pattern` is DAGMAN_DEFAULT_NODE_LOG, and the rest are the DAGMan job's."""
        folder, name = posixpath.split(self.options.dags[0])
        values = {"DAG_DIR": folder or ".", "DAG_FILE": name, "CLUSTER": str(cluster)}
        for macro, value in (values | {"OWNER": owner, "NODE_NAME": node or "undef"}).items():
            pattern = pattern.replace(f"@({macro})", value)
        return self.absolute(pattern)

    def rescue(self, number: int) -> str:
        several = "_multi" if len(self.options.dags) > 1 else ""
        return f"{self.options.dags[0]}{several}.rescue{number:03}"

    def rescues(self, files: Files, most: int = MOST_RESCUES) -> list[int]:
        """The numbers of the rescue files that there are, up to `most`."""
        numbers = range(1, most + 1)
        first = self.absolute(self.rescue(1)).removesuffix("001")
        return [number for number in numbers if files.exists(f"{first}{number:03}")]

    def save_point(self, name: str) -> str:
        """A name without a folder is in `save_files`."""
        if "/" in name:
            return name
        return posixpath.join(posixpath.dirname(self.options.dags[0]), "save_files", name)
