"""Records what HTCondor's real wheels give for each case. It installs them in FOLDER.

python record.py FOLDER names offline
scripts/with-htcondor python record.py FOLDER pool

The second has no network and runs as another user. So run the first before it, and let that user
write pool-1.json and pool-2.json.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
WHEELS = {("1", False): "23.10.29", ("1", True): "23.10.29", ("2", False): "25.14.1"}
WHEELS["2", True] = "24.12.20"  # A later wheel cannot authenticate to HTCondor 23.9.
"""By the version of the bindings, and whether the cases need a pool."""


def probe(version, part, environ):
    cases = part if part == "names" else HERE / f"{part}.txt"
    command = [sys.executable, HERE / "probe.py", version, cases]
    return json.loads(subprocess.check_output(command, env=environ))


def real(version, part, folder):
    for wheel in set(WHEELS.values()):
        if not Path(folder, wheel).exists():
            install = ["pip", "install", "--quiet", "--no-deps", "--target", Path(folder, wheel)]
            subprocess.run([sys.executable, "-m", *install, f"htcondor=={wheel}"], check=True)
    target = Path(folder, WHEELS[version, part == "pool"]).absolute()
    return probe(version, part, {"CONDOR_CONFIG": os.devnull, **os.environ, "PYTHONPATH": target})


def recording(version, part):
    return HERE / f"{part}-{version}.json"


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for part in sys.argv[2:]:
        for version in "12":
            results = real(version, part, sys.argv[1])
            recording(version, part).write_text(json.dumps(results, indent=0) + "\n")
