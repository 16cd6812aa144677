"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import atexit
import gc
import logging
import sys

from widefold.cli.app import app
from widefold.errors import InputError, PluginError


class _ToStderr(logging.Handler):
    """Looks up stderr for each message, since a progress bar redirects it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def main() -> None:
    logger = logging.getLogger("widefold")
    logger.setLevel(logging.INFO)
    logger.addHandler(_ToStderr())
    logger.propagate = False
    # Imports make many objects and no garbage, so searching them, now or at exit, only costs time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="widefold")
    except (InputError, PluginError, ConnectionError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        sys.exit("Error: out of memory. Try fewer --jobs, or filter the features first.")
