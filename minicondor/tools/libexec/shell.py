"""The shell for a launcher's words."""

import os
import shutil


def shell() -> str:
    """On HTCondor it is bash."""
    return shutil.which("bash", path=os.defpath) or "/bin/sh"
