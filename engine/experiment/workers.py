"""Sharing jobs among cores: by threads, or by forked processes for work that holds the GIL."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.util import Finalize
from typing import Any, TypeVar

from engine.errors import InputError
from engine.files import open_for_writing

T = TypeVar("T")

CAN_FORK = sys.platform == "linux"  # macOS's own libraries do not survive it
_inherited: Sequence[Callable[[], Any]] = ()  # a forked worker's jobs, which need not pickle


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def on_threads(jobs: Sequence[Callable[[], T]], workers: int) -> Iterator[list[Future[T]]]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield [pool.submit(job) for job in jobs]
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def in_processes(jobs: Sequence[Callable[[], T]], workers: int) -> Iterator[list[Future[T]]]:
    _flush()  # or each worker would write out its own copy
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(workers, len(jobs)), context, _adopt, (jobs, os.getpid()))
    try:
        yield [pool.submit(_do, number) for number in range(len(jobs))]
    except BrokenProcessPool as error:
        raise InputError("A worker process died. Try again with --workers 1.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(jobs: Sequence[Callable[[], Any]], parent: int) -> None:
    from threadpoolctl import threadpool_limits

    global _inherited
    _inherited = jobs
    threadpool_limits(1)  # NumPy's own threads would take the other workers' cores
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C does
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Finalize(None, _flush, exitpriority=0)  # a worker ends without closing a plugin's files
    threading.Thread(target=_outlive_nobody, args=(parent,), daemon=True).start()


def _outlive_nobody(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


def _do(number: int) -> Any:
    return _inherited[number]()


def _flush() -> None:
    for file in open_for_writing():
        with suppress(OSError, ValueError):
            file.flush()
