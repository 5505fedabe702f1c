"""Starting and ending the process, and its exit status."""

import gc
import os
import signal
import sys
from contextlib import suppress

from engine.errors import InputError
from engine.files import discard_drafts
from tui.cli.arguments import app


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
    gc.set_threshold(50_000)  # importing makes many objects, and none of them garbage
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = execute()
    discard_drafts()
    # A thread that is compiling cannot be stopped, and nothing it does is needed any more.
    os._exit(status)
