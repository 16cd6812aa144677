"""The process that logs one run. It gets ready, then reads its request from its input.

It prints a line once the run is logged, and exits with 0 once the model is too.
"""

import gc
import json
import os
import sys
from pathlib import Path
from typing import NoReturn

from widefold import PluginError
from widefold_plugins.tracking.watchdog import watch


def main(scratch: Path) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    # Collecting garbage is a quarter of the time that MLflow takes to import, and this process is brief.
    gc.disable()
    from widefold_plugins.tracking.evaluations import log_evaluation
    from widefold_plugins.tracking.runs import Request, log_model, log_run, prepare_model
    from widefold_plugins.tracking.store import Store

    store = Store(scratch)
    prepare_model(scratch)
    request = json.load(sys.stdin)
    watch(store.patience, stalled=lambda: _stop("the tracking store does not answer"))
    client = store.client()
    if folder := request.get("evaluation"):
        run = log_evaluation(client, Path(folder), store.artifacts)
    else:
        run = log_run(client, Request(**request), store.artifacts)
    print(f"Logged to MLflow as run {run.run_id}.{store.hint}", file=answers, flush=True)
    if not folder:
        log_model(client, run, Request(**request), scratch)


def _stop(reason: str) -> NoReturn:
    print("\n" + " ".join(reason.split()), file=sys.stderr, flush=True)
    os._exit(1)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except PluginError as error:
        _stop(str(error))
    except Exception as error:
        _stop(f"{type(error).__name__}: {error}")
    # Everything is written, and unloading MLflow would only add to the wait.
    os._exit(0)
