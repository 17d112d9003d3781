"""Starts a command from a process that already holds torch, which takes seconds to import."""

import multiprocessing
import os
import sys

from kosumi.tools import cli

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "torch._dynamo",
        "torch.utils.tensorboard",
        "matplotlib.backends.backend_agg",
        "matplotlib.figure",
        "kosumi.nets.inference.cpu_runtime",
    ]
)


def start(words, stdout=os.devnull, stderr=os.devnull, cwd=None):
    given = [*map(str, words)], stdout, stderr, cwd or os.curdir, dict(os.environ)
    process = _CONTEXT.Process(target=_command, args=given)
    process.start()
    return process


def _command(words, stdout, stderr, cwd, environment):
    multiprocessing.set_start_method(None, force=True)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for stream, path in ((sys.stdout, stdout), (sys.stderr, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), stream.fileno())
    sys.exit(cli.main(words))
