"""A process that has PAS2 and its libraries imported, and forks to run `python -P -m MODULE ...`.

Imports are most of what a worker or a command costs to start. A forked process skips them, and is
still a real one: it reads its own settings from its own environment, and can be killed or frozen.
`forked.py` starts this file and talks to it.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import socket
import sys
import threading
from contextlib import suppress
from unittest.mock import patch

#: A name that is missing here only costs time. Whatever imports numpy, which starts a thread, and
#: the modules that are run with -m, stay out.
MODULES = """
    celery.app.amqp celery.app.control celery.app.events celery.app.log celery.apps.worker
    celery.backends.redis celery.bin.celery celery.concurrency.thread celery.events.dispatcher
    celery.loaders.app celery.worker.autoscale celery.worker.components celery.worker.consumer
    celery.worker.strategy chardet flower.app flower.command genai_prices.data h11 httpcore2
    jmespath kombu.transport.redis pint rich.live rich.progress rich.table
    sqlalchemy.dialects.postgresql sqlalchemy.dialects.sqlite standardwebhooks uvicorn
    uvicorn.protocols.http.auto uvicorn.protocols.websockets.auto
    pas2.cli.check pas2.cli.doctor pas2.cli.jobs pas2.cli.serve pas2.cli.status pas2.cli.up
    pas2.cli.batch_run pas2.cli.evaluate pas2.cli.report
    pas2.server.app pas2_core.detection.scorers.lexical pas2_core.detection.scorers.chat
    pas2_core.history.migrations pas2_core.history.store pas2_core.jobs.steps
    pas2_core.pipeline.judge pas2_core.pipeline.paraphrase pas2_core.pipeline.respond
""".split()  # noqa: SIM905

LARGEST_REQUEST = 1 << 20


def import_modules():
    """Returns the names of the environment variables that they read while being imported."""
    read, environ = set(), type(os.environ)
    lookup = environ.__getitem__

    def noting(self, name):
        read.add(name)
        return lookup(self, name)

    with patch.object(environ, "__getitem__", noting):
        for name in MODULES:
            importlib.import_module(name)
    return sorted(read)


def serve(requests):
    """Returns only in a forked process, with the request that it is to run."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel then reaps the supervisors.
    while True:
        message, descriptors, _, _ = socket.recv_fds(requests, LARGEST_REQUEST, 4)
        if not message:
            os._exit(0)
        if os.fork() == 0:
            requests.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            report, *streams = descriptors
            if pid := os.fork():
                supervise(pid, report, streams)
            request = json.loads(message)
            os.setsid()
            os.write(report, b"%d\n" % os.getpid())
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            close(descriptors)
            return request
        close(descriptors)


def supervise(pid, report, streams):
    """Report the process's exit status. If the test run goes away first, kill the process."""

    def kill_when_abandoned():
        with suppress(OSError):
            os.read(report, 1)
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)

    close(streams)
    threading.Thread(target=kill_when_abandoned, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with suppress(OSError):
        os.write(report, b"%d\n" % status)
    os._exit(0)


def close(descriptors):
    for descriptor in descriptors:
        os.close(descriptor)


def become(module, arguments, env, cwd):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    # The old stream objects remember whether the server's descriptors could seek.
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        new = open(  # noqa: SIM115
            number, old.mode, encoding=old.encoding, errors=old.errors, newline="\n", closefd=False
        )
        new.reconfigure(line_buffering=number == 2 or old.write_through)
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)
    sys.argv = [module, *arguments]
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    channel = socket.socket(fileno=int(sys.argv[1]))
    gc.disable()
    channel.send(json.dumps(import_modules()).encode())
    gc.freeze()  # A forked process's collector then leaves the shared pages alone.
    gc.enable()
    become(**serve(channel))
