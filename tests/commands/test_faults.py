"""Runs that are killed, resumed, short of disk, or aimed at one folder."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

import widefold
from support import command, shifted, workflow_of, write_study
from widefold.cli import terminal
from widefold.hooks import Progress
from widefold_plugins.screen.f import AnovaF

WORKFLOW = """
data = { matrix = "matrix.tsv", samples = "samples.csv", response = "y" }
step = [{ use = "screen.f" }, { use = "size.top", tune.k = [5, 20] }, { use = "classify.dwd" }]
validate = { repeats = 2, permutations = 5000 }
"""
RUN = ("run", "study.toml", "--no-track", "--out", "out")


@pytest.fixture
def study(tmp_path):
    x, y = shifted(shift=0.7)
    write_study(tmp_path, x, y=y)
    (tmp_path / "study.toml").write_text(WORKFLOW)
    return tmp_path


def permuting(folder):
    """A running command whose validated results are on disk."""
    process = subprocess.Popen(
        [sys.executable, "-m", "widefold", *RUN],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        # Test runners may ignore Ctrl-C, and a child would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (folder / "out/summary.json").exists():
        assert process.poll() is None
        time.sleep(0.01)
    return process


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text()) | {"seconds": None}


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_results(study, blow):
    process = permuting(study)
    process.send_signal(blow)
    assert b"Traceback" not in process.communicate()[1]
    assert summary_in(study / "out")["metrics"]
    assert not summary_in(study / "out")["complete"]
    assert "--resume" in command(*RUN, cwd=study).stderr
    assert command(*RUN, "--resume", cwd=study).returncode == 0
    widefold.run(study / "study.toml", out=study / "unbroken")
    assert summary_in(study / "out") == summary_in(study / "unbroken")
    assert not list(study.glob("out/.*"))


def test_a_second_run_cannot_enter_the_folder(study):
    process = permuting(study)
    process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(widefold.InputError, match="another run"):
            widefold.run(study / "study.toml", out=study / "out", resume=True)
    finally:
        process.send_signal(signal.SIGCONT)
        process.communicate()
    assert summary_in(study / "out")["complete"]
    finished = command(*RUN, "--resume", cwd=study)
    assert (finished.returncode, "nothing to resume" in finished.stdout) == (0, True)


class Watcher:
    """Counts finished tasks, and presses Ctrl-C after some."""

    def __init__(self, patience=None):
        self.tasks, self.patience = 0, patience

    @widefold.hook
    def widefold_progress(self, progress):
        self.tasks += progress.done > 0
        if self.tasks == self.patience:
            raise KeyboardInterrupt


@pytest.fixture
def interrupted(tmp_path):
    x, y = shifted()
    workflow = workflow_of(write_study(tmp_path, x, y=y), "screen.f", "classify.dwd", permutations=3000)
    with pytest.raises(KeyboardInterrupt):
        widefold.run(workflow, out=tmp_path / "out", jobs=1, plugins=[Watcher(patience=47)])
    return workflow, tmp_path / "out"


def test_resuming_repeats_no_finished_task(interrupted):
    workflow, out = interrupted
    rest, whole = Watcher(), Watcher()
    resumed = widefold.run(workflow, out=out, jobs=1, resume=True, plugins=[rest])
    unbroken = widefold.run(workflow, jobs=1, plugins=[whole])
    assert resumed.summary | {"seconds": 0} == unbroken.summary | {"seconds": 0}
    # Resuming reports once how far the run had come.
    assert 47 + rest.tasks - 1 == whole.tasks


@pytest.mark.parametrize("changed", ["data", "workflow", "version of a method"])
def test_resuming_refuses_a_changed_run(interrupted, monkeypatch, changed):
    workflow, out = interrupted
    if changed == "data":
        write_study(out.parent, shifted(seed=1)[0], y=shifted()[1])
    elif changed == "workflow":
        workflow["seed"] = 1
    else:
        monkeypatch.setattr(AnovaF, "version", 99)
    with pytest.raises(widefold.InputError, match=f"the {changed} changed"):
        widefold.run(workflow, out=out, resume=True)
    assert (out / ".checkpoint").exists()


def test_a_full_disk_gives_a_message_and_no_partial_file(study):
    (study / "study.toml").write_text(WORKFLOW.replace("5000", "0"))
    widefold.run(study / "study.toml")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    line = [sys.executable, "-m", "widefold", *RUN]
    process = subprocess.run(
        line, cwd=study, capture_output=True, text=True, preexec_fn=limit_files, check=False
    )
    assert process.returncode == 2
    assert "Make room" in process.stderr
    assert not (study / "out").exists()


@pytest.mark.parametrize("permutations", [0, 19])
@pytest.mark.parametrize("fault", ["full disk", "kill"])
def test_a_run_is_not_finished_until_its_report_is_written(study, fault, permutations):
    (study / "study.toml").write_text(WORKFLOW.replace("5000", str(permutations)))
    unbroken = widefold.run(study / "study.toml", out=study / "unbroken")
    # Of a run's files, only the report is larger than this. Python ignores the signal unless told.
    script = (
        "import resource, signal, widefold.cli; resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6));"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        f"signal.signal(signal.SIGXFSZ, signal.{'SIG_DFL' if fault == 'kill' else 'SIG_IGN'});"
        "widefold.cli.main()"
    )
    process = subprocess.run([sys.executable, "-c", script, *RUN], cwd=study, capture_output=True, text=True)
    assert process.returncode == (-signal.SIGXFSZ if fault == "kill" else 2)
    assert fault == "kill" or ("report.html" in process.stderr and "--resume" in process.stderr)
    assert not summary_in(study / "out")["complete"]
    widefold.run(study / "study.toml", out=study / "out", resume=True)
    assert summary_in(study / "out") == summary_in(study / "unbroken")
    assert unbroken.summary["verdict"]["headline"] in (study / "out/report.html").read_text()
    assert not list(study.glob("out/.*"))


KERNEL = """
from widefold import kernel

@kernel
def twice(x):
    return 2 * x

print(twice(21), sum(twice.stats.cache_hits.values()))
"""


def test_a_damaged_cache_of_kernels_is_compiled_anew(tmp_path):
    def answer_and_hits():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, tmp_path / "twice.py"], env=environment, text=True)

    (tmp_path / "twice.py").write_text(KERNEL)
    answer_and_hits()
    for pattern, kept in [("*.nbi", 0), ("*.nbc", 100)]:
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(file.read_bytes()[:kept])
        assert answer_and_hits() == "42 0\n"
    assert answer_and_hits() == "42 1\n"


def test_redirected_output_gets_a_line_now_and_then(monkeypatch, capsys):
    clock = iter(range(10**6))
    monkeypatch.setattr(terminal, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    observer = terminal.Terminal()
    for second in range(1, 3601):
        observer.widefold_progress(Progress("Permuting", second / 3600))
    lines = capsys.readouterr().err.splitlines()
    assert lines[:2] == ["0:00:10 Permuting: 0%", "0:00:20 Permuting: 1%"]
    assert 12 < len(lines) < 40


def test_too_many_fits_are_refused(tmp_path):
    x, y = shifted()
    sizes = {"use": "size.top", "tune": {"k": list(range(1, 101))}}
    workflow = workflow_of(
        write_study(tmp_path, x, y=y), "screen.f", sizes, "classify.dwd", permutations=10**6
    )
    with pytest.raises(widefold.InputError, match="past the limit"):
        widefold.run(workflow)


def test_a_plan_too_large_to_hold_is_refused():
    x, y = shifted(n=6000, p=5)
    workflow = workflow_of({"response": "y"}, "classify.dwd", folds="leave-one-out")
    with pytest.raises(widefold.InputError, match="6,000 folds of 6,000 samples"):
        widefold.run(workflow, matrix=x, samples={"y": y})
