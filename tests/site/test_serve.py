import ctypes
import os
import signal
import sqlite3
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
import requests

from annotator.site import processes
from annotator.site.supervisor import Child
from tests.client import Client, make_tokens
from tests.helpers import PARSER, write_files
from tests.installation import Installation, eventually, stop
from tests.services import free_port


def ps(*options):
    return subprocess.run(["ps", *options], capture_output=True, text=True, timeout=60).stdout.splitlines()


def children(process):
    return {int(line.split()[0]): line for line in ps("-ww", "-o", "pid=,args=", "--ppid", str(process.pid))}


def is_alive(group):
    listing = ps("-e", "-o", "pgid=,stat=")
    return any(int(its_group) == group and state[0] != "Z" for its_group, state in map(str.split, listing))


@pytest.mark.allow_log("The default worker stopped with code -9")
def test_serve_runs_its_processes_on_loopback_revives_them_and_stops_them_all(tmp_path):
    installation = Installation(tmp_path / "home")
    (tmp_path / "a.txt").write_text(f"x S-1\n{PARSER}")
    installation.run("import", "p", tmp_path / "a.txt")
    # As if the last run had been stopped in the middle of a job.
    installation.shell("Job.objects.create(project=Project.objects.get(), kind='reindex', state='running', attempt=1)")
    with installation.serving() as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert urllib.request.urlopen(server.url, timeout=60).url.endswith("/welcome/")
        assert (installation.home / "secret-key").stat().st_mode & 0o077 == 0
        eventually(lambda: installation.shell("print(Job.objects.get().state)") == "done")
        with pytest.raises(subprocess.CalledProcessError) as second:
            installation.run("serve", "--port", "0")
        assert "already running" in second.value.stderr

        (worker,) = (pid for pid, command in children(server.process).items() if "--queues default" in command)
        os.kill(worker, signal.SIGKILL)
        installation.shell("Job.objects.update(state='queued', sent=None)")
        eventually(lambda: installation.shell("print(Job.objects.get().state)") == "done")

        running = children(server.process)
        assert len(running) == 3 and all(map(is_alive, running))
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(20) == 0
    eventually(lambda: not any(map(is_alive, running)), 10)


def test_the_liveness_check_answers_while_every_request_thread_waits_for_the_database(tmp_path):
    installation, port = Installation(tmp_path, RUBRICATOR_LEARNING="off"), free_port()
    (token,), url = make_tokens(installation, "", 0), f"http://127.0.0.1:{port}"

    def answers(route, seconds):
        with suppress(requests.RequestException):
            return requests.get(f"{url}/health/{route}/", timeout=seconds).ok

    with installation.start("web", "--port", port, "--processes", 1) as web, ThreadPoolExecutor(8) as threads:
        try:
            eventually(lambda: answers("ready", 30))
            with closing(sqlite3.connect(tmp_path / "rubricator.sqlite3")) as database:
                database.execute("BEGIN IMMEDIATE")
                writes = [threads.submit(Client(url, token).post, "projects/", name=f"p{at}") for at in range(8)]
                eventually(lambda: not answers("ready", 0.5))
                assert answers("live", 20) and not any(write.done() for write in writes)
            assert len({write.result()["slug"] for write in writes}) == 8
        finally:
            stop(web)


@pytest.mark.team
def test_cancelling_an_import_that_hangs_in_reading_lets_the_next_job_run(tmp_path):
    installation = Installation(tmp_path / "home", RUBRICATOR_LEARNING="off")
    with installation.serving() as server:
        lead = Client(server.url, *make_tokens(installation, "", 0))
        lead.post("projects/", name="p")
        write_files(tmp_path, {"bad.txt": "x S-1\nIt //leaks", "good.txt": "It leaks."})
        failed = lead.follow(lead.start_import("p", tmp_path / "bad.txt"))
        # Tried again, it finds a pipe that nobody ever writes to.
        (upload,) = installation.home.glob("files/transfers/*/bad.txt")
        upload.unlink()
        os.mkfifo(upload)
        stuck = lead.follow(lead.post(f"jobs/{failed['id']}/retry/"), until=lambda job: job["state"] == "running")
        waiting = lead.start_import("p", tmp_path / "good.txt")
        lead.post(f"jobs/{stuck['id']}/cancel/")
        assert lead.follow(waiting, seconds=60)["state"] == "done"
    assert "had to be interrupted" in installation.log.text()


def test_children_are_started_without_the_calls_that_only_linux_has(monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity")
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(ctypes, "CDLL", lambda name: object())
    child = Child("ml worker", ["sh", "-c", 'test "$OMP_NUM_THREADS" -ge 1'], processes.worker_environment("ml"))
    child.start()
    assert child.process.wait(60) == 0
