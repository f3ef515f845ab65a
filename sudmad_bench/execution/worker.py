"""The program of a worker process. `Supervisor` starts it, as the leader of a process group."""

import faulthandler
import os
import signal
import sys
from multiprocessing.connection import Connection

from sudmad_bench.plugin import interception, tracking
from sudmad_bench.support.collector import collecting_rarely


def main(channel_descriptor: int, crash_log_descriptor: int) -> None:
    _die_with_supervisor(channel_descriptor)
    for descriptor in (channel_descriptor, crash_log_descriptor):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(crash_log_descriptor, all_threads=False)
    tracker = interception.start()
    channel, own_id = Connection(channel_descriptor), os.getpid()
    try:
        with collecting_rarely():
            from sudmad_bench.execution.workshop import Workshop

            workshop = Workshop(channel.recv(), tracker)
            channel.send(workshop.prepare())
        while True:
            for job in channel.recv():
                for message in workshop.do(job):
                    if os.getpid() != own_id:
                        return  # A plugin forked, and its child came back here.
                    channel.send((*message, tracker.position()))
    except (EOFError, ConnectionError):
        return


def _die_with_supervisor(channel_descriptor: int) -> None:
    """Leave a process that kills the worker and its children once standard input closes.

    A thread could not do it: a plugin that hangs in compiled code never lets one run.
    """
    if os.fork() == 0:
        os.close(channel_descriptor)
        os.read(0, 1)
        try:
            from sudmad_bench.execution.family import end_family

            end_family(os.getpgrp(), os.environ[tracking.SCRATCH_VARIABLE])
        finally:
            os.killpg(0, signal.SIGKILL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
