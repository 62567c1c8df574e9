"""What a live pool finds on this machine: Open MPI, Apptainer and file transfer plugins."""

import os
import shutil
from collections.abc import Mapping

from minicondor import open_mpi
from minicondor.classad import Ad, ParseError, parse_ads

from .source import split_list
from .values import Config

_LIBEXEC = "$(LIBEXEC)"
_PATIENCE = 20


def defaults(environ: Mapping[str, str]) -> dict[str, str]:
    """Knobs that start out as what is on the PATH."""
    path, found = environ.get("PATH", ""), {}
    if mpirun := open_mpi.mpirun_on(path):
        found["OPENMPI_INSTALL_PATH"] = os.path.dirname(os.path.dirname(mpirun))
    if program := shutil.which("apptainer", path=path) or shutil.which("singularity", path=path):
        found["SINGULARITY"] = os.path.abspath(program)
    return found


def findings(config: Config, environ: Mapping[str, str], cwd: str) -> dict[str, str]:
    """Knobs that say what has come of the programs that a config names. It adds to the warnings."""
    found = {}
    if name := config.text("SINGULARITY"):
        named = os.path.join(cwd, name) if "/" in name else name
        program = shutil.which(named, path=environ.get("PATH", ""))
        if not program:
            program = defaults(environ).get("SINGULARITY", "")
            outcome = f"{program} is used" if program else "no slot runs containers"
            config.warnings.append(
                f"{config.where('SINGULARITY')}: there is no {name}, so {outcome}"
            )
        if program != name:
            found["SINGULARITY"] = program
    if config.is_set("FILETRANSFER_PLUGINS"):
        found |= _plugins(config, environ, cwd)
    return found


def _plugins(config: Config, environ: Mapping[str, str], cwd: str) -> dict[str, str]:
    libexec = config.text("LIBEXEC")
    ours = os.path.join(libexec, "curl_plugin")
    entries, one_file = [], []
    # The pool's folder may hold a blank, at which the list must not be split.
    for name in split_list(config.text("FILETRANSFER_PLUGINS").replace(libexec, _LIBEXEC)):
        program = os.path.join(cwd, name.replace(_LIBEXEC, libexec))
        if program == ours:  # It is written later, when the pool starts.
            entries.append(f"file,http,https = {ours}")
        elif isinstance(ad := _describe(program, environ), str):
            where = config.where("FILETRANSFER_PLUGINS")
            config.warnings.append(f"{where}: the plugin {name} is left out: {ad}")
        else:
            entry = f"{ad.string('SupportedMethods')} = {program}"
            entries.append(entry)
            if not ad.boolean("MultipleFileSupport"):
                one_file.append(entry)
    return {
        "MINICONDOR_PLUGINS": "; ".join(entries),
        "MINICONDOR_ONE_FILE_PLUGINS": "; ".join(one_file),
    }


def _describe(program: str, environ: Mapping[str, str]) -> Ad | str:
    """What a plugin says of itself, or why it says nothing."""
    import subprocess

    try:
        said = subprocess.check_output(
            [program, "-classad"], env=environ, stdin=subprocess.DEVNULL, timeout=_PATIENCE
        )
        ads = parse_ads(os.fsdecode(said))
    except OSError as error:
        return error.strerror or str(error)
    except (subprocess.SubprocessError, ParseError) as error:
        return str(error)
    described = (ad for ad in ads if ad.string("SupportedMethods"))
    return next(described, "its answer to -classad has no SupportedMethods")
