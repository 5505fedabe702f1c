"""Saying which line of a user's algorithm the compiler refused."""

import inspect
import re

from numba.core.errors import NumbaError, UnsupportedBytecodeError

from engine.errors import InputError

COLOURS = re.compile(r"\x1b\[[0-9;]*m")
PLACE = re.compile(r'(?:File "|Raised from |at )([^"\n]+?)"?(?:, line | \()(\d+)')
CAUSE = re.compile(r"(?:Failed in nopython mode pipeline.*\s+)+(.+)")
RULES = "Compiled methods are marked @jitable, call only what is, and make no arrays or lists."


def blame(error: Exception, owner: type) -> None:
    """Raise an InputError in place of the compiler's, naming a line of `owner`'s file."""
    own = [member.__code__ for member in vars(owner).values() if inspect.isfunction(member)]
    if not own or not isinstance(error, NumbaError | UnsupportedBytecodeError):
        return
    report, files = COLOURS.sub("", str(error)), {code.co_filename for code in own}
    places = [(file, line) for file, line in PLACE.findall(report) if file in files]
    file, line = places[0] if places else (own[0].co_filename, own[0].co_firstlineno)
    cause = (CAUSE.findall(report) or report.splitlines())[-1]
    cause = re.sub(r"Function\(<.*?function (\w+).*", r"\1 for those types", cause)
    cause = re.sub(r"(?<=\w)\(.*", "", cause).strip(" .:")  # without the types of all its fields
    raise InputError(
        f"{file}, line {line}: this cannot be compiled: {cause:.200}.", RULES
    ) from error
