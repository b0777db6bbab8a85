from functools import cached_property
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

_PAGES_AHEAD = 40


class _CappedPaginator(Paginator):
    """Counts only a few pages past the one shown, so that a long list opens as fast as a short one."""

    def __init__(self, rows: QuerySet[Any, Any], per_page: int, page: int) -> None:
        super().__init__(rows, per_page)
        self._horizon = (page - 1 + _PAGES_AHEAD) * per_page

    @cached_property
    def _seen(self) -> int:
        rows: Any = self.object_list
        return int(rows.values("pk")[: self._horizon + 1].count())

    @cached_property
    def count(self) -> int:
        return min(self._seen, self._horizon)

    @property
    def has_more(self) -> bool:
        return self._seen > self._horizon


def page_of(rows: QuerySet[Any, Any], request: HttpRequest, per_page: int) -> Page:
    asked = request.GET.get("page", "")
    number = max(int(asked), 1) if asked.isdecimal() and len(asked) < 10 else 1
    return _CappedPaginator(rows, per_page, number).get_page(number)
