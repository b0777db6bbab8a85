"""A client for a server's HTTP API, which docs/api.md describes."""

import shutil
import tempfile
import time
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self, Unpack

import msgspec
import requests

from annotator.corpus.agreement.figures import Figures
from annotator.corpus.errors import InputError
from annotator.corpus.formats import archives, writing
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_file import write_scheme
from annotator.corpus.wording import listed, quoted
from annotator.schemes import DEFAULT_SCHEME
from rubricator import files
from rubricator.contexts import Context, Corpus, SchemeChoice, given_scheme
from rubricator.errors import (
    AuthenticationError,
    DataLossWarning,
    ImportQuestion,
    JobFailed,
    JobTimeout,
    ServerError,
    ServerUnavailable,
)
from rubricator.options import ImportOptions, StrPath, as_path, as_paths, checked_options

JOB_SECONDS = 600.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0
_PAGE_SIZE = 1000


class Client:
    """A server, used with the roles of the token's owner. `timeout` is for one request, in seconds."""

    def __init__(self, url: str, token: str, *, timeout: float = 120) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError(f"{url!r} is not a server's address, such as 'http://127.0.0.1:8000'.")
        self.url, self.timeout = url.rstrip("/").removesuffix("/api/v1"), timeout
        self._token = (token or "").strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise AuthenticationError("This is not a token. Make one on your account page.")
        self.session = requests.Session()
        self.session.auth = self._authorize

    def __repr__(self) -> str:
        return f"<Client of {self.url}>"

    def projects(self) -> list["Project"]:
        return [Project(self, row["name"], row["slug"]) for row in self.rows("projects/")]

    def project(self, name: str) -> "Project":
        """By its name in any letter case, or by its slug."""
        projects, wanted = self.projects(), " ".join(name.split()).casefold()
        by_name = [project for project in projects if project.name.casefold() == wanted]
        if found := by_name or [project for project in projects if project.slug == name]:
            return found[0]
        yours = listed(quoted(project.name) for project in projects) or "none"
        raise ServerError(f"You are in no project {quoted(name)}, but in {yours}. create_project() makes one.", 404)

    def create_project(self, name: str, scheme: SchemeChoice = DEFAULT_SCHEME) -> "Project":
        made = self.request("POST", "projects/", json={"name": name, "toml": write_scheme(given_scheme(scheme))})
        return Project(self, made["name"], made["slug"])

    def job(self, id: int) -> "Job":
        return Job.from_json(self, self.request("GET", f"jobs/{id}/"))

    def request(self, method: str, path: str, **arguments: Any) -> Any:
        """Calls any route below /api/v1/, and returns its JSON. The arguments are those of `requests.request`."""
        with self.response(method, path, **arguments) as response:
            try:
                return response.json() if response.content else None
            except requests.JSONDecodeError:
                raise ServerError(f"{response.url} did not answer with JSON. Is this a Rubricator server?") from None

    def rows(self, path: str, **filters: Any) -> list[dict[str, Any]]:
        """Every row of a list, from all its pages."""
        rows = []
        for number in count(1):
            page = self.request("GET", path, params=filters | {"page": number, "page_size": _PAGE_SIZE})
            rows += page["results"]
            if not page["next"]:
                break
        return rows

    @contextmanager
    def response(self, method: str, path: str, **arguments: Any) -> Iterator[requests.Response]:
        """As `request`, for a body that is not JSON."""
        url = f"{self.url}/api/v1/{path.lstrip('/').removeprefix('api/v1/')}"
        # A redirect would turn a POST into a GET, so it is reported instead.
        arguments = {"timeout": self.timeout, "allow_redirects": False} | arguments
        try:
            with self.session.request(method, url, **arguments) as response:
                if response.status_code >= 300:
                    raise _refusal(response)
                yield response
        except requests.Timeout as error:
            waited = f"{self.url} did not answer within {arguments['timeout']} seconds."
            raise ServerUnavailable(f"{waited} Client(url, token, timeout=...) waits longer.") from error
        except requests.exceptions.SSLError as error:
            raise ServerUnavailable(f"No secure connection to {self.url} could be made: {error}") from error
        except requests.RequestException as error:
            raise ServerUnavailable(f"{self.url} can't be reached. Check the address, and that it runs.") from error

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _refusal(response: requests.Response) -> ServerError:
    status = response.status_code
    if response.is_redirect:
        return ServerError(f"{response.url} redirects to {response.headers['Location']}. Check the address.", status)
    try:
        detail = response.json()["detail"]
    except (ValueError, LookupError, TypeError):
        detail = f"{response.url} answered {status} {response.reason}."
    if status == 401:
        return AuthenticationError(f"{detail} Make a token on your account page.", status)
    return ServerUnavailable(detail, status) if status in (502, 503, 504) else ServerError(detail, status)


def _polls(seconds: float) -> Iterator[None]:
    """Yields at once, and then after ever longer pauses until the time is up."""
    deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE
    yield
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 1.5, _LONGEST_PAUSE)
        yield


@dataclass(frozen=True, repr=False)
class Job:
    """A piece of background work, as it stood when it was last read."""

    client: Client = field(compare=False)
    id: int
    kind: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float
    message: str
    result: dict[str, Any]

    @classmethod
    def from_json(cls, client: Client, row: dict[str, Any]) -> Self:
        return cls(client, row["id"], row["kind"], row["state"], row["progress"], row["message"], row["result"])

    def __repr__(self) -> str:
        report = " ".join(self.lines) or self.message
        return f"<Job {self.id}, {self.kind}, {self.state}{': ' if report else ''}{report}>"

    @property
    def lines(self) -> list[str]:
        """What it did, as the command would print it."""
        return self.result.get("lines", [])

    def wait(self, timeout: float = JOB_SECONDS) -> "Job":
        """The job once it is done. Raises JobFailed, ImportQuestion or JobTimeout otherwise."""
        job = self
        for _ in _polls(timeout):
            job = self.client.job(self.id)
            if job.state == "done":
                return job
            if job.state == "failed" and "question" in job.result:
                raise ImportQuestion(job.message, job.result["question"])
            if job.state in ("failed", "cancelled"):
                raise JobFailed(job)
        raise JobTimeout(job, timeout)

    def cancel(self) -> "Job":
        return Job.from_json(self.client, self.client.request("POST", f"jobs/{self.id}/cancel/"))

    def download(self, path: StrPath) -> Path:
        """Saves the file that a finished job wrote. An interrupted download leaves `path` as it was."""
        out = as_path(path)
        if out.is_dir():
            raise InputError("this is a folder; name a file", str(out))
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".download-") as scratch:
            draft = Path(scratch) / "draft"
            with (
                self.client.response("GET", f"jobs/{self.id}/file/", stream=True) as response,
                draft.open("wb") as file,
            ):
                file.writelines(response.iter_content(2**20))
            return draft.replace(out)


@dataclass(frozen=True, repr=False)
class Project:
    """A project on a server. Methods that start a job wait for it, for `timeout` seconds at most."""

    client: Client
    name: str
    slug: str

    def __repr__(self) -> str:
        return f"<Project {self.name!r} at {self.client.url}>"

    def request(self, method: str, path: str, **arguments: Any) -> Any:
        """As `Client.request`, for the routes below this project's."""
        return self.client.request(method, f"projects/{self.slug}/{path}", **arguments)

    def import_files(
        self, path: StrPath | Iterable[StrPath], *, timeout: float = JOB_SECONDS, **options: Unpack[ImportOptions]
    ) -> Job:
        """Imports a file, a folder or a zip, or a list of them, with the options of `rubricator import`."""
        form = checked_options(options, ImportOptions)
        form["map"] = [f"{old}={new}" for old, new in form.get("map", {}).items()]
        with _uploads(as_paths(path)) as uploads:
            started = self.request("POST", "imports/", data=form, files=uploads)
        return Job.from_json(self.client, started).wait(timeout)

    def import_contexts(
        self, contexts: Iterable[Context], *, timeout: float = JOB_SECONDS, **options: Unpack[ImportOptions]
    ) -> Job:
        with tempfile.TemporaryDirectory() as scratch:
            written = files.write(contexts, Path(scratch) / "contexts.jsonl")
            return self.import_files(written.path, timeout=timeout, **options)

    def export(
        self,
        path: StrPath,
        format: str = "",
        *,
        origin: str = "",
        split: str = "",
        by_annotator: bool = False,
        include_unmarked: bool = False,
        timeout: float = JOB_SECONDS,
    ) -> Job:
        """Exports to a local file or folder. `origin` is "gold", "model" or an annotator's name.

        The job's `lines` say what was left out. A format that needs a folder is unpacked, unless `path` ends in .zip.
        """
        out = as_path(path)
        format = files.export_format(format, out)
        unpacks = writing.is_folder(format, by_annotator) and out.suffix.lower() != ".zip"
        if unpacks and out.exists() and (out.is_file() or any(out.iterdir())):
            raise InputError("this export is a folder; choose a new or empty one, or a name ending in .zip", str(out))
        selection = {"origin": origin, "split": split, "include_unmarked": include_unmarked}
        started = self.request("POST", "exports/", json={"format": format, "by_annotator": by_annotator, **selection})
        job = Job.from_json(self.client, started).wait(timeout)
        if not unpacks:
            job.download(out)
            return job
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "export"
            archives.unpack(job.download(Path(scratch) / "export.zip"), out.name, folder)
            shutil.copytree(folder, out, dirs_exist_ok=True)
        return job

    def contexts(
        self, *, origin: str = "", split: str = "", by_annotator: bool = False, timeout: float = JOB_SECONDS
    ) -> Corpus:
        """Every context, with the markup that `export` would write for it, or else with none."""
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
            # Reading drops the suggestions that people were shown, which contexts have no place for.
            warnings.simplefilter("ignore", DataLossWarning)
            out = Path(scratch) / "contexts.jsonl"
            job = self.export(
                out, origin=origin, split=split, by_annotator=by_annotator, include_unmarked=True, timeout=timeout
            )
            return Corpus(files.read(out, scheme=self.scheme(), format="jsonl"), job.lines)

    def scheme(self) -> Scheme:
        latest = self.request("GET", "")["scheme_version"]
        return msgspec.convert(self.request("GET", f"schemes/{latest}/")["definition"], Scheme)

    def agreement(self, scope: str = "blind", *, timeout: float = JOB_SECONDS) -> Figures:
        """Figures that cover the work submitted so far. `scope` is "blind", "assisted" or a round's name."""
        seen = set()
        for _ in _polls(timeout):
            answer = self.request("GET", "agreement/", params={"scope": scope})
            seen.add(answer["computed"])
            # While people keep submitting, the figures are never current. The second new report is recent enough,
            # because it was started after this call.
            if not answer["job"] or len(seen) > 2:
                return answer["figures"]
            if (job := Job.from_json(self.client, answer["job"])).state == "failed":
                raise JobFailed(job)
        raise JobTimeout(job, timeout)

    def overview(self) -> dict[str, Any]:
        """Progress, pace and people, as on the Overview page."""
        return self.request("GET", "overview/")


@contextmanager
def _uploads(paths: list[Path]) -> Iterator[list[tuple[str, Any]]]:
    """The parts of a multipart form. A folder is sent as a zip, and a brat document as both its files."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        names: dict[Path, str] = {}
        for number, path in enumerate(paths):
            if path.is_dir():
                names[_zipped(path, scratch / f"{number}.zip")] = f"{path.resolve().name}.zip"
            elif not path.is_file():
                raise InputError("there is no such file or folder", str(path))
            else:
                pair = [path.with_suffix(".txt"), path.with_suffix(".ann")]
                is_brat = path in pair and all(map(Path.is_file, pair))
                names |= {file: file.name for file in (pair if is_brat else [path])}
        yield [("files", (name, stack.enter_context(path.open("rb")))) for path, name in names.items()]


def _zipped(folder: Path, archive: Path) -> Path:
    """The server strips a zip's only top folder, so one is added. The ids are then those that the command gives."""
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder)
            if path.is_file() and not any(part.startswith(".") for part in name.parts):
                zipped.write(path, "files" / name)
    return archive
