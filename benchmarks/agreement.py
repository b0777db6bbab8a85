"""Times the agreement job in a real worker, and the dashboard while that job runs.

python -m benchmarks.agreement CORPUS [--contexts 10000] [--runs 5]
"""

import argparse
import json
import time
import urllib.request
from pathlib import Path

from benchmarks.setting import new_installation, repeated, session_cookie, spread


def open_until_fresh(url: str, cookie: str) -> list[float]:
    """Open the whole dashboard once a second, as often as the page itself asks for news. Returns milliseconds."""
    request, times = urllib.request.Request(url, headers={"Cookie": f"rubricator_session={cookie}"}), []
    for _ in range(300):
        asked = time.perf_counter()
        with urllib.request.urlopen(request) as response:
            html = response.read().decode()
        if "and up to date" in html:
            return times
        if "before the last 1 change" not in html or "Fleiss" not in html:
            raise SystemExit("The dashboard did not show the old figures and their age.")
        times.append(1000 * (time.perf_counter() - asked))
        time.sleep(1)
    raise SystemExit("The figures were never brought up to date.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the problem-solving corpus's folder")
    parser.add_argument("--contexts", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    with new_installation() as (installation, scratch):
        for file in sorted((options.corpus / "dev" / "annotations").iterdir()):
            installation.run(
                "import", "big", repeated(file, options.contexts, scratch / "a.txt"), "--annotator", file.stem
            )
        # A first report, so that the dashboard has figures to show while it works out new ones.
        figures = json.loads(installation.run("agreement", "big", "--json"))
        cookie, times = session_cookie(installation), []
        with installation.serving() as server:
            time.sleep(10)  # The worker's start is not what is timed.
            for _ in range(options.runs):
                installation.shell("Project.objects.get().note_changes()")
                times += open_until_fresh(f"{server.url}/projects/big/agreement/", cookie)
        jobs = installation.shell(
            "for job in Job.objects.order_by('pk'): print((job.finished - job.created).total_seconds())"
        )

    results = {
        **{name: figures[name] for name in ("contexts", "annotators", "resamples")},
        "job_seconds_from_queueing": [round(float(seconds), 1) for seconds in jobs.split()],
        "dashboard_meanwhile": spread(times),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
