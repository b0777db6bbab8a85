"""Columns that hold a corpus value as JSON text, and give it back typed."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
from django.db import models

from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Range

T = TypeVar("T")

if TYPE_CHECKING:
    _Field = models.Field[T, T]
else:

    class _Field(models.Field, Generic[T]):
        pass


class ValueField(_Field[T]):
    decoder: msgspec.json.Decoder[Any]

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else self.decoder.decode(value)

    def to_python(self, value: Any) -> Any:
        return self.decoder.decode(value) if isinstance(value, str) else value

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else msgspec.json.encode(value).decode()

    def value_to_string(self, obj: models.Model) -> Any:
        return self.get_prep_value(self.value_from_object(obj))


class MarkupField(ValueField[Markup]):
    decoder = msgspec.json.Decoder(Markup)


class OptionalMarkupField(ValueField[Markup | None]):
    decoder = MarkupField.decoder


class SchemeField(ValueField[Scheme]):
    decoder = msgspec.json.Decoder(Scheme)

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else _shared_scheme(value)


@lru_cache(64)
def _shared_scheme(encoded: str) -> Scheme:
    """Cached, since nearly every request decodes a scheme, and schemes are immutable."""
    return SchemeField.decoder.decode(encoded)


class OptionalSchemeField(ValueField[Scheme | None]):
    decoder = SchemeField.decoder


class RangesField(ValueField[tuple[Range, ...]]):
    decoder = msgspec.json.Decoder(tuple[Range, ...])


class DataField(ValueField[Any]):
    """Free JSON. Unlike PostgreSQL's jsonb, it keeps the order of keys."""

    decoder = msgspec.json.Decoder()
