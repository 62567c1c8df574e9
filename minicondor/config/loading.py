"""Loads a tool's or a pool's config, and a pool's again."""

import os
from collections.abc import Mapping, Sequence

from minicondor.errors import UserError

from .config_reader import ConfigReader
from .host import Host
from .machine_files import MachineFiles
from .pool_options import PoolConfig, PoolOptions
from .site import Site
from .values import Config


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
        PoolOptions(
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
    return config.options.site if isinstance(config, PoolConfig) else None


def read_again(config: Config) -> Config:
    """Load a pool's config again, from the folder and environment of the first loading."""
    if not isinstance(config, PoolConfig):
        return config
    for name in config.options.files:
        path = os.path.join(config.options.cwd, name)
        is_plain = path == os.devnull or os.path.isfile(path) or os.path.isdir(path)
        if os.path.exists(path) and not is_plain:
            raise UserError(f"{name} is not a plain file, so it cannot be read again")
    from .review import check_layout

    anew = _load(config.options)
    if not config.options.site:
        anew.warnings.extend(check_layout(anew, config))
    return anew


def amended(config: Config, text: str) -> Config:
    """Load a pool's config again, as if its config text ended with these lines."""
    if not isinstance(config, PoolConfig):
        raise UserError("only a pool's config can be amended")
    return _load(config.options._replace(extra=f"{config.options.extra}\n\n{text}"))


def _load(options: PoolOptions) -> Config:
    from .pool_sources import load  # No tool should pay for importing it.

    return load(options)
