"""Times the agreement job in a real worker, and the dashboard while that job runs.

python -m benchmarks.agreement CORPUS [--contexts 10000]
"""

import argparse
import json
import time
import urllib.request
from pathlib import Path

from benchmarks.setting import new_installation, repeated, session_cookie, spread


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the problem-solving corpus's folder")
    parser.add_argument("--contexts", type=int, default=10_000)
    options = parser.parse_args()

    with new_installation() as (installation, scratch):
        for file in sorted((options.corpus / "dev" / "annotations").iterdir()):
            installation.run(
                "import", "big", repeated(file, options.contexts, scratch / "a.txt"), "--annotator", file.stem
            )
        # A first report, and then a change, so that there are both figures to show and figures to work out.
        figures = json.loads(installation.run("agreement", "big", "--json"))
        installation.shell("Project.objects.get().note_changes()")
        headers = {"Cookie": f"rubricator_session={session_cookie(installation)}"}

        with installation.serving() as server:

            def page(path: str) -> str:
                with urllib.request.urlopen(urllib.request.Request(server.url + path, headers=headers)) as response:
                    return response.read().decode()

            page("/")
            time.sleep(5)
            times, started = [], time.perf_counter()
            while time.perf_counter() - started < 300:
                asked = time.perf_counter()
                html = page("/projects/big/agreement/")
                if "and up to date" in html:
                    break
                if "before the last 1 change" not in html or "Fleiss" not in html:
                    raise SystemExit("The dashboard did not show the old figures and their age.")
                times.append(1000 * (time.perf_counter() - asked))
                time.sleep(0.25)
            until_shown = time.perf_counter() - started
        job = installation.shell("job = Job.objects.get(); print((job.finished - job.created).total_seconds())")

    results = {
        **{name: figures[name] for name in ("contexts", "annotators", "resamples")},
        "job_seconds_from_queueing": round(float(job), 2),
        "seconds_until_shown": round(until_shown, 2),
        "dashboard_meanwhile": spread(times),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
