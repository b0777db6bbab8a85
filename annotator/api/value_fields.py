"""Corpus structs in requests and in the OpenAPI schema. msgspec validates and describes them without serializers."""

from typing import Any, TypeVar

import msgspec
from django.core.exceptions import ImproperlyConfigured
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request

from annotator.actions.annotating import Save
from annotator.corpus.adjudication import Decision
from annotator.corpus.decode_errors import explain_decode_error
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.violations import Violation

T = TypeVar("T")


# Clients that were generated from the OpenAPI schema know a violation by this name.
class Problem(Violation, frozen=True):
    __doc__ = Violation.__doc__


class Settlement(msgspec.Struct, forbid_unknown_fields=True):
    """Gold for a context. `revisions` and `fingerprint` are as you last read them from its disputes."""

    markup: Markup
    revisions: list[int]
    fingerprint: str | None = None


def decode_body(request: Request, kind: type[T]) -> T:
    try:
        return msgspec.convert(request.data, kind)
    except msgspec.ValidationError as error:
        raise InputError(explain_decode_error(error)) from error


def reference(kind: type) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{kind.__name__}"}


def json_body(kind: type) -> dict[str, Any]:
    return {"application/json": reference(kind)}


def value_field(kind: type, **options: Any) -> serializers.Field:
    class ValueField(serializers.Field):
        def to_representation(self, value: Any) -> Any:
            return value

        def to_internal_value(self, data: Any) -> Any:
            try:
                return msgspec.convert(data, kind)
            except msgspec.ValidationError as error:
                raise serializers.ValidationError(explain_decode_error(error)) from error

    return extend_schema_field({"allOf": [reference(kind)]})(ValueField)(**options)


def add_value_schemas(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    kinds = [Markup, Scheme, Problem, Save, Settlement, Decision]
    values = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")[1]
    if clashes := values.keys() & result["components"]["schemas"].keys():
        raise ImproperlyConfigured(f"A serializer has the name of a corpus value: {sorted(clashes)}")
    # OpenAPI's patterns are JavaScript's, which writes the end of the text as $ and not \Z.
    result["components"]["schemas"] |= msgspec.json.decode(msgspec.json.encode(values).replace(rb'\\Z"', b'$"'))
    return result
