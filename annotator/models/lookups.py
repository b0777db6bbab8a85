"""`iexact` and `icontains` that ignore the case of every letter on SQLite, as they do on PostgreSQL."""

import re
from typing import Any

from django.db.models import CharField, Lookup, TextField, lookups


def _like_or_regex(lookup: Lookup, pattern: str, compiler: Any, connection: Any) -> Any:
    """SQLite's LIKE knows the case of ASCII letters only, but it is much faster than a regular expression."""
    if isinstance(lookup.rhs, str) and not lookup.rhs.isascii():
        lookup = lookups.IRegex(lookup.lhs, pattern.format(re.escape(lookup.rhs)))
    return lookup.as_sql(compiler, connection)


@CharField.register_lookup
@TextField.register_lookup
class IExact(lookups.IExact):
    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        return _like_or_regex(self, r"\A{}\Z", compiler, connection)


@CharField.register_lookup
@TextField.register_lookup
class IContains(lookups.IContains):
    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        return _like_or_regex(self, "{}", compiler, connection)
