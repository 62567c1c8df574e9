"""Whether a pool's slots can use the files of the machine that jobs are submitted from."""

from .values import Config


def shares_files(config: Config) -> bool:
    submit, slots = (config.scoped(name).text("FILESYSTEM_DOMAIN") for name in ("SUBMIT", "STARTD"))
    return submit.lower() == slots.lower()
