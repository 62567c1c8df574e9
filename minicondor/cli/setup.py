"""Readying a pool's folder from the pool options, for `up` and `run`."""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from minicondor.bindings.shims import write_shims
from minicondor.client.waiting import Patience
from minicondor.config import Config, Host, load_pool_config
from minicondor.errors import UserError
from minicondor.folder import PoolFolder, try_lock
from minicondor.streams import warn
from minicondor.tools import libexec
from minicondor.tools.launch import LIBEXEC, TOOLS

_LAUNCH = "del sys.argv[0]; from minicondor.tools.launch import main; main()"
_SHELL_FILES = ("bash_env.sh", "orte_rank.sh", "sshd.sh")


def require_linux() -> None:
    if not sys.platform.startswith("linux"):
        raise UserError(
            f"a live pool needs Linux, and this is {sys.platform}; use a Linux container or "
            "virtual machine. `minicondor sim`, `mc_why` on saved listings and "
            "`mc_submit -dry-run` need no live pool"
        )


def read_config(options: Namespace, folder: PoolFolder) -> Config:
    places = {
        "LOCAL_DIR": folder.path,
        "BIN": folder.bin,
        "LIBEXEC": folder.bin,
        "LOG": folder.logs,
        "SPOOL": folder.spool,
        "EXECUTE": folder.execute,
    }
    if options.gpus and options.slots is not None:
        raise UserError("give either --gpus or --slots: a listing says what GPUs there are")
    gpus = [] if options.gpus is None else [f"MINICONDOR_GPUS={options.gpus}"]
    site = None
    if options.slots is not None:
        from minicondor.site.listing import read_site

        site = read_site(options.slots)
    config = load_pool_config(
        host=Host.detect(),
        profile=options.profile,
        files=options.config,
        extra=options.config_text,
        settings=[*options.set, *gpus],
        paths=places,
        nodes=options.nodes,
        site=site,
        environ=os.environ,
    )
    for warning in config.warnings:
        warn(warning)
    return config


@contextmanager
def lock_folder(folder: PoolFolder) -> Iterator[None]:
    """Create and lock a pool's folder, so that commands that start or stop it take turns."""
    try:
        folder.create()
        descriptor = os.open(folder.path, os.O_RDONLY)
        try:
            wait = Patience(f"another `up` or `down` in {folder.path} to finish", verbose=True)
            while not try_lock(descriptor):
                wait.pause(0.01)
            yield
        finally:
            os.close(descriptor)
    except OSError as error:
        raise UserError(f"cannot write {error.filename or folder.path}: {error.strerror}") from None


def write_pool_files(folder: PoolFolder, config: Config) -> None:
    """Store the config for tools to read, and make the tools and the Python bindings' shims."""
    write_shims(folder.python)
    folder.store_config(config.dump())
    script = f'#!/bin/sh\nexec {shlex.join(_launcher())} "$0" "$@"\n'
    names = {*(f"mc_{module}" for module in TOOLS), *TOOLS.values(), *LIBEXEC}
    programs = dict.fromkeys(names, os.fsencode(script))
    for name in _SHELL_FILES:
        with open(os.path.join(libexec.__path__[0], name), "rb") as source:
            programs[name] = source.read()
    for name, content in programs.items():
        path = os.path.join(folder.bin, name)
        with open(path, "wb") as file:
            file.write(content)
        os.chmod(path, 0o755)


def _launcher() -> list[str]:
    """The Python command that starts a tool.

    It skips `site`, which is slow, except in an editable install, which only `site` can find.
    """
    ours, configs = (
        import_module(name).__path__[0] for name in ("minicondor", "minicondor.configs")
    )
    if os.path.dirname(configs) != ours:
        return [sys.executable, "-P", "-c", f"import sys; {_LAUNCH}"]
    roots = [os.path.dirname(path) for path in (ours, *import_module("msgpack").__path__)]
    return [sys.executable, "-IS", "-c", f"import sys; sys.path += {roots!a}; {_LAUNCH}"]
