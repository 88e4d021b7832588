"""Kills the server, the worker and jobs at random moments, and fills a real disk if given a small one."""

import argparse
import os
import random
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benchmarks.common import conclude
from gs_core.store.jobs import DISK_FAULTS, DONE, FAILED
from tests.browser.machine import chromium, serving
from tests.faults import KILLS, Soak
from tests.support import assert_same_outcome, eventually, stored_result

SMALL_DISK_BYTES, N_FILLS = 500e6, 10


def fill(ballast: Path, spare: int) -> None:
    with suppress(OSError), ballast.open("wb", buffering=0) as file:
        while file.write(os.urandom(2**16)):
            pass
    os.truncate(ballast, max(0, ballast.stat().st_size - spare))


def on_a_full_disk(soak: Soak, ballast: Path, spare: int) -> str:
    """How a job ends that has only so many bytes left. Once there is room, it has to give the usual run."""
    project = soak.project
    fill(ballast, spare)
    try:
        job = project.launch(soak.spec)
    except DISK_FAULTS:
        job = None
    else:
        eventually(lambda: not project.jobs()[0].active)
    state = project.jobs()[0].state if job else "refused"
    soak.check()
    ballast.unlink()
    if job:
        if state == FAILED:
            assert "disk" in project.jobs()[0].error
            project.retry(job)
        eventually(lambda: project.jobs()[0].state == DONE)
        assert_same_outcome(stored_result(project, job), soak.expected)
    soak.visit("jobs")
    return state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=102)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--small-disk", type=Path, help="a folder on a spare file system of under 500 MB")
    options, kills, fills = parser.parse_args(), Counter[str](), Counter[str]()
    if options.small_disk and shutil.disk_usage(options.small_disk).total > SMALL_DISK_BYTES:
        parser.error("that disk is too large to be a spare one")
    with tempfile.TemporaryDirectory(dir=options.small_disk) as folder:
        os.environ["WINNOW_HOME"] = str(Path(folder) / "workspace")
        with chromium() as browser, serving() as server:
            soak, draws = Soak(browser, server, options.seed), random.Random(options.seed)
            for _ in range(N_FILLS if options.small_disk else 0):
                fills[on_a_full_disk(soak, Path(folder) / "ballast", int(10 ** draws.uniform(4, 6)))] += 1
            print(f"Jobs on a full disk: {dict(fills)}", flush=True)
            for at in range(options.kills):
                during, victim = KILLS[at % len(KILLS)]
                soak.kill(during, victim)
                kills[f"{victim} during {during}"] += 1
                print(f"{at + 1} kills", end="\r", flush=True)
            soak.visit("jobs")
            print(f"Kills: {dict(kills)}\n{soak.n_half_written} cut a write short; {soak.n_resumed} retries resumed")
    conclude({"the workspace was whole after each of 100 or more kills": kills.total() >= 100})


if __name__ == "__main__":
    main()
