"""Work for `library.workers`, in a module that its processes can import."""

import os
import time


def do(task, progress):
    if task == "die":
        os._exit(1)
    if task == "fail":
        raise KeyError("a secret of the session")
    while task == "wait":
        progress(0.0)
        time.sleep(0.01)
    return os.getpid()
