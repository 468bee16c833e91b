"""Commands in real processes, forked from one that has paid for the imports once."""

import multiprocessing
import os
import signal
import sys
from pathlib import Path

import pytest

from linkcast.cli import main, terminal

if "forkserver" not in multiprocessing.get_all_start_methods():
    pytest.skip("needs POSIX processes and signals", allow_module_level=True)

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["linkcast.report", __name__])


def start(line, prepare, *arguments):
    """Runs `linkcast LINE` after `prepare(*arguments)`. It prints to `.stdout` and `.stderr`."""
    process = PROCESSES.Process(target=_command, args=(line, prepare, arguments), daemon=True)
    process.start()
    return process


def exit_status(process):
    process.join(timeout=240)
    return process.exitcode


def signal_during(phase, number):
    """Sends this process a signal as it enters the loop whose progress bar is named `phase`."""

    def tracker(steps, description, total):
        if description == phase:
            signal.raise_signal(number)
        return steps

    terminal._bar = tracker


def _command(line, prepare, arguments):
    for descriptor, name in {1: ".stdout", 2: ".stderr"}.items():
        with Path(name).open("a") as file:
            os.dup2(file.fileno(), descriptor)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    prepare(*arguments)
    sys.argv[1:] = line.split()
    main()
