"""Starting and ending the process, and its exit status."""

import atexit
import gc
import os
import signal
import sys
import threading
from contextlib import redirect_stdout, suppress
from typing import NoReturn

from engine.errors import InputError
from engine.files import discard_drafts, open_for_writing
from tui.cli.arguments import app

SECONDS_TO_LEAVE = 3


def execute(arguments: list[str] | None = None) -> int:
    """Run a command; returns its exit status."""
    try:
        try:
            app(arguments, prog_name="pricelab")
        finally:
            sys.stdout.flush()
    except SystemExit as leaving:
        return leaving.code if isinstance(leaving.code, int) else 0
    except InputError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 0  # whoever was reading has seen enough
    except OSError as error:
        return _fail(f"Cannot write the output: {error.strerror}.", 2)
    except MemoryError:
        return _fail("There is not enough memory for that. Try fewer steps or runs.", 2)
    return 0


def _fail(words: str, status: int) -> int:
    with suppress(OSError):
        print(words, file=sys.stderr)
    return status


def main() -> None:
    # The matrices here are small: a pool of BLAS threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would search every package for them
    gc.set_threshold(50_000)  # importing makes many objects, and none of them garbage
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _stand_in_for_closed_streams()
    _leave(execute())


def _stand_in_for_closed_streams() -> None:
    """As after `>&-`. Results then fail with a message, and no later file takes their place."""
    for name, access in (("stdin", os.O_RDONLY), ("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:
            setattr(
                sys, name, os.fdopen(os.open(os.devnull, access), "r" if name == "stdin" else "w")
            )


def _leave(status: int) -> NoReturn:
    """Python's own exit would wait for a thread that is compiling, or stuck in a plugin.

    So do the part of it that a plugin relies on: its exit functions, and closing its files.
    """
    try:
        discard_drafts()
        threading.Timer(SECONDS_TO_LEAVE, os._exit, [status]).start()
        with redirect_stdout(sys.stderr):
            atexit._run_exitfuncs()
        plugins = sys.modules.get("engine.config.plugins")  # light commands never import it
        for file in open_for_writing() if plugins and plugins.any_file_run() else ():
            with suppress(Exception):
                file.close()
    finally:
        os._exit(status)
