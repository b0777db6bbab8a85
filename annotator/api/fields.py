"""Numbers with bounds that both databases can hold."""

import math
from typing import Any

from rest_framework import serializers

# The largest that JSON carries exactly.
LARGEST_ID = 2**53 - 1


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=LARGEST_ID, **options)


def percent_field(maximum: int = 100, **options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=maximum, **options)


class ShareField(serializers.FloatField):
    """From 0 to 1. NaN would pass both bounds."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=1, **options)

    def to_internal_value(self, data: Any) -> float:
        if math.isnan(value := super().to_internal_value(data)):
            self.fail("invalid")
        return value
