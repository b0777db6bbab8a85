"""How the OpenAPI schema describes an operation.

A view's docstring gives the summary in its first sentence. Where a view has several methods, a line that starts with
one, such as "POST: ", begins that method's part. The tag comes from the path.
"""

import re
from typing import Any

from drf_spectacular import openapi

from annotator.api.serializers import ErrorSerializer

# The tags in the order of the API reference, each with the first segments of its paths after projects/{slug}/.
_TAGS = {
    "Projects": "projects demo settings overview",
    "Schemes": "schemes ideal",
    "People": "members invitations",
    "Rounds": "rounds",
    "Imports and exports": "imports exports",
    "Papers": "papers paper-uploads",
    "Annotating": "next annotations",
    "Questions": "questions",
    "Contexts and work": "contexts work concordance varied-phrases",
    "Agreement": "agreement",
    "Adjudication": "adjudication gold disputes settle mistakes",
    "Feedback": "feedback",
    "Releases": "releases",
    "Models": "models model-imports model-report model-status learning",
    "Map": "map",
    "Archives": "archives project-imports deletion",
    "Jobs and the audit log": "jobs workers audit",
    "Accounts": "account accounts tokens",
}
_TAG_OF = {part: tag for tag, parts in _TAGS.items() for part in parts.split()}
_REFUSALS = {
    "400": "The request can't be used, and `detail` says why.",
    "401": "No token, or a revoked one.",
    "403": "Your role is too low.",
    "404": "There is no such thing, or it is in a project that you aren't in.",
}


class AutoSchema(openapi.AutoSchema):
    def _sentences(self) -> list[str]:
        general, *parts = re.split(r"^(GET|POST|PUT|PATCH|DELETE): ", super().get_description(), flags=re.MULTILINE)
        text = dict(zip(parts[::2], parts[1::2], strict=True)).get(self.method, general)
        return [*re.split(r"(?<=\.)\s+", text.strip(), maxsplit=1), ""]

    def get_summary(self) -> str:
        return " ".join(self._sentences()[0].removesuffix(".").replace("`", "").split())

    def get_description(self) -> str:  # type: ignore[override]
        return self._sentences()[1]

    def get_tags(self) -> list[str]:
        parts = self._tokenize_path()
        first = parts[1] if parts[0] in ("projects", "contexts") and len(parts) > 1 else parts[0]
        return [_TAG_OF.get(first, first.replace("-", " ").capitalize())]

    def get_operation(self, *args: Any, **options: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **options):
            error = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer, "response").ref}}
            for status, meaning in _REFUSALS.items():
                operation["responses"].setdefault(status, {"content": error})["description"] = meaning
        return operation


def order_tags(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    used = {tag for path in result["paths"].values() for operation in path.values() for tag in operation["tags"]}
    result["tags"] = [{"name": tag} for tag in (*_TAGS, *sorted(used - set(_TAGS))) if tag in used]
    return result
