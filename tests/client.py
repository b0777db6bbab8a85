"""The API of a running server, as a script would use it."""

import time

import requests


class Client:
    """A patient one sends a request again until the server has answered it, as the editor does."""

    def __init__(self, url, token, patient=False):
        self.url, self.patient, self.session = url, patient, requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {token}"

    def call(self, method, path, **options):
        deadline = time.monotonic() + 90 * self.patient
        while True:
            try:
                response = self.session.request(method, f"{self.url}/api/v1/{path}", timeout=120, **options)
                if response.status_code != 503 or time.monotonic() > deadline:
                    assert response.ok, f"{method} {path}: {response.status_code} {response.text[:500]}"
                    return response
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                if time.monotonic() > deadline:
                    raise
            time.sleep(0.1)

    def get(self, path, **query):
        return self.call("GET", path, params=query).json()

    def post(self, path, **body):
        return self.call("POST", path, json=body).json()

    def start_import(self, project, path, **options):
        files = {"files": (path.name, path.read_bytes())}
        return self.call("POST", f"projects/{project}/imports/", files=files, data=options).json()

    def follow(self, job, until=lambda job: False, seconds=300):
        deadline = time.monotonic() + seconds
        while job["state"] in ("queued", "running") and not until(job):
            assert time.monotonic() < deadline, f"The job never ended: {job}"
            time.sleep(0.05)
            job = self.get(f"jobs/{job['id']}/")
        return job

    def finish(self, job):
        job = self.follow(job)
        assert job["state"] == "done", job
        return job

    def download(self, job):
        return self.call("GET", f"jobs/{self.finish(job)['id']}/file/").content


def make_tokens(installation, project, annotators):
    """The administrator's, and then those of so many annotators of the project."""
    return installation.shell(
        "from annotator.actions.accounts import issue_token\n"
        "print(issue_token(User.objects.update_or_create(username='lead', defaults={'is_superuser': True})[0], 't'))\n"
        f"for number in range({annotators}):\n"
        "    user = User.objects.get_or_create(username=f'annotator {number}')[0]\n"
        f"    Membership.objects.create(project=Project.objects.get(slug={project!r}), user=user)\n"
        "    print(issue_token(user, 't'))"
    ).split()
