"""minicondor capture"""

import gc
import os
from argparse import Namespace

from minicondor.capture.anonymize import anonymized
from minicondor.capture.folder import check_free, save_capture
from minicondor.capture.taking import take
from minicondor.client.live_session import LiveSession
from minicondor.durations import parse_duration
from minicondor.folder import PoolFolder
from minicondor.streams import printable_lines


def main(options: Namespace) -> int:
    gc.disable()  # A capture's ads are many, and none is garbage.
    seconds = parse_duration(options.since)
    check_free(options.capture)
    session = LiveSession(os.environ, PoolFolder.find(os.environ, options.dir))
    taken = take(session, seconds, of_htcondor=options.htcondor)
    if options.anonymize:
        taken = anonymized(taken)
    save_capture(options.capture, taken)
    slots, jobs, history = (len(taken.listings[name]) for name in ("slots", "jobs", "history"))
    print(
        f"Saved in {options.capture}: {slots:,} slot(s), {jobs:,} job(s) in the queue, "
        f"{history:,} in the history, and {len(taken.knobs):,} knob(s)."
    )
    for sentence in taken.about.unseen:
        print(printable_lines(sentence))
    return 0
