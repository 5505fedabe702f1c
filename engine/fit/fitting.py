"""The way in: a log and the options for it, to a fitted scenario."""

from importlib import resources
from pathlib import Path

from engine.errors import InputError, suggestion
from engine.fit.bookings.fit import BookingFit
from engine.fit.offers.fit import OfferFit
from engine.fit.options import SAMPLES, Options
from engine.fit.reading.log import Log
from engine.fit.reading.rules import apply_where
from engine.fit.reading.sources import InMemory


def fit(path: Path | InMemory, options: Options | None = None) -> OfferFit | BookingFit:
    """Fit a CSV, TSV or xlsx file, or the sample log of that name. Bad input is an InputError."""
    source = str(path)
    options = (options or Options()).checked(SAMPLES.get(source, "bandit"))
    if source in SAMPLES:
        path = Path(str(resources.files("scenarios") / "logs" / f"{source}.csv"))
    try:
        log = Log(path, source, options)
    except FileNotFoundError:
        raise InputError(
            f"{source} is neither a file nor a sample log.{suggestion(source, SAMPLES)}",
            f"Samples: {', '.join(SAMPLES)}.",
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from error
    apply_where(log)
    return BookingFit(log) if options.study == "airfare" else OfferFit(log)
