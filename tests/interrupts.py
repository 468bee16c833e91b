"""Ctrl-C at a chosen step of the library's code."""

import sys
from pathlib import Path

import linkcast

SOURCE = str(Path(linkcast.__file__).parent)


def interrupted(work, step, within=SOURCE):
    """Runs `work`, raising KeyboardInterrupt before its `step`th line. Says whether it did."""
    steps = iter(range(step))

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(within):
            return None
        if event == "line" and next(steps, None) is None:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False
