"""What the Python API raises, beside InputError."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from annotator.corpus.errors import InputError

if TYPE_CHECKING:
    from rubricator.client import Job

# What to tell the caller when an import's question has no fixed list of answers.
_ADVICE = {
    "unknown": "Pass map={'OLD': 'NEW'}, add=['NAME'] or drop=['NAME'], or unknown='add' or unknown='drop' for all.",
    "tag_names": "Pass tag_names=['O', 'B-X', ...].",
}


class DataLossWarning(UserWarning):
    """Something was left out in reading, writing or comparing."""


class ImportQuestion(InputError):
    """The files can be read in more than one way. Call again with `option` set, usually to one of the `answers`."""

    def __init__(self, cause: str, question: Mapping[str, Any]) -> None:
        self.question = question
        self.option: str = question["option"]
        self.answers: dict[str, str] = question.get("answers", {})
        super().__init__(f"{cause.removesuffix('.')}. {self._advice()}")

    def _advice(self) -> str:
        previews = self.question.get("previews", {})
        arguments = {
            f"{self.option}={True if answer == 'true' else answer!r}": f"{meaning} {previews.get(answer, '')}"
            for answer, meaning in self.answers.items()
        }
        arguments |= {f"{option}=True": meaning for option, meaning in self.question.get("instead", {}).items()}
        if not arguments:
            return _ADVICE.get(self.option, f"Pass {self.option}=...")
        lines = [f"  {argument:<26} {meaning}".rstrip() for argument, meaning in arguments.items()]
        return "\n".join(["Pass one of:", *lines])


class ServerError(Exception):
    """The server did not do what was asked. `status` is the HTTP status, if it refused a request."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class AuthenticationError(ServerError):
    """The server doesn't accept the token."""


class ServerUnavailable(ServerError, ConnectionError):
    """The server can't be reached, or doesn't answer in time."""


class JobFailed(ServerError):
    """The `job` failed, or was cancelled."""

    def __init__(self, job: "Job") -> None:
        outcome = "was cancelled" if job.state == "cancelled" else f"failed: {job.message}"
        super().__init__(f"The {job.kind} job {job.id} {outcome}")
        self.job = job


class JobTimeout(ServerError, TimeoutError):
    """The `job` did not end in time. It goes on running on the server."""

    def __init__(self, job: "Job", seconds: float) -> None:
        hint = " Check that the server's workers are running." if job.state == "queued" else ""
        super().__init__(
            f"The {job.kind} job {job.id} is still {job.state} after {seconds:g} seconds.{hint} "
            f"To wait longer, call client.job({job.id}).wait(). To stop it, call client.job({job.id}).cancel()."
        )
        self.job = job
