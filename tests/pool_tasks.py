"""Tasks for a marking process, which must be able to import them by name."""

import os
import pickle
import signal
import stat
import time
from contextlib import suppress


def cores_when_all_have_come(folder, count):
    (folder / str(os.getpid())).touch()
    for _ in range(6000):
        if len(os.listdir(folder)) == count:
            break
        time.sleep(0.01)
    return sorted(os.sched_getaffinity(0))


def die_while_answering():
    for descriptor in 3, 4:
        if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
            with suppress(OSError):
                os.write(descriptor, pickle.dumps((None, bytes(1000)))[:500])
    os.kill(os.getpid(), signal.SIGKILL)
