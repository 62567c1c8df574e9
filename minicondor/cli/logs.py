"""minicondor logs"""

import json
import os
import time
from argparse import Namespace

from minicondor.errors import UserError
from minicondor.events.log_files import LogFiles
from minicondor.events.rendering import LogLine, concerns, describe
from minicondor.folder import PoolFolder

_FOLLOW_PAUSE = 0.2


def main(options: Namespace) -> int:
    folder = PoolFolder.find(os.environ, options.dir)
    folder.check_owner()
    if not os.path.isdir(folder.logs):
        raise UserError(f"no pool has run in {folder.path}; start one with `minicondor up`")
    reader = LogFiles(folder.logs)
    shown = 0
    while True:
        for entry in reader.read():
            if not options.about or any(concerns(entry, word) for word in options.about):
                shown += 1
                print(json.dumps(entry) if options.json else f"{_clock(entry)} {describe(entry)}")
        if not options.follow:
            break
        print(end="", flush=True)
        time.sleep(_FOLLOW_PAUSE)
    if options.about and not shown:
        raise UserError(f"the logs say nothing of {' or '.join(options.about)}")
    return 0


def _clock(entry: LogLine) -> str:
    seconds = entry["time"]
    return (
        f"{time.strftime('%m/%d %H:%M:%S', time.localtime(seconds))}.{int(seconds % 1 * 1000):03}"
    )
