"""What the feedback API takes and gives."""

from typing import Any, get_args

from rest_framework import fields
from rest_framework.serializers import Serializer

from annotator.api.serializers import JobSerializer
from annotator.essays.actions.feedback import MAX_ESSAY_CHARACTERS
from annotator.essays.feedback import STATES
from annotator.essays.ideal import MAX_EDITS, Action
from annotator.essays.queries import MARKS
from annotator.models import Split


def _optional(help_text: str = "") -> fields.CharField:
    return fields.CharField(required=False, allow_blank=True, trim_whitespace=False, help_text=help_text)


def _mentions(help_text: str) -> fields.ListField:
    return fields.ListField(child=fields.ListField(child=fields.DictField()), help_text=help_text)


class FeedbackFilterSerializer(Serializer):
    marks = fields.ChoiceField(list(MARKS), required=False, help_text="Default: people's, or else the model's.")
    split = fields.ChoiceField(Split.values, required=False)
    group = _optional("A column's value, as in `class: 7A`; a folder, with a closing slash; or a source.")


class TableFilterSerializer(FeedbackFilterSerializer):
    may_lag = fields.BooleanField(default=False, help_text="Take the last summing-up, even if work has come since.")


class EssayFilterSerializer(TableFilterSerializer):
    part = _optional("A part's id.")
    state = fields.ChoiceField(STATES, default="present")


class MarksSerializer(Serializer):
    marks = _optional("gold, model or an annotator's name. Default: the marks that the class's figures count.")


class PasteSerializer(Serializer):
    text = fields.CharField(help_text=f"{MAX_ESSAY_CHARACTERS:,} characters at most.")


class PartSerializer(Serializer):
    id = fields.CharField()
    concept = fields.CharField(allow_null=True)
    link = fields.DictField(child=fields.CharField(), allow_null=True, help_text="Its type, source and target.")


class FindingSerializer(PartSerializer):
    state = fields.CharField(help_text=", ".join(STATES))
    mentions = _mentions("For each, the `fragments` and `words` of a concept, or of a link's source and target.")
    contrary = _mentions("Where the essay has a link and its reverse too, the mentions of the reverse.")


class PartCountSerializer(PartSerializer):
    present = fields.IntegerField()
    missing = fields.IntegerField()
    reversed = fields.IntegerField()
    extra = fields.IntegerField()


class EssayFeedbackSerializer(Serializer):
    marked_by = fields.CharField(help_text="gold, model or an annotator's name.")
    model = fields.IntegerField(allow_null=True)
    text = fields.CharField()
    parts = FindingSerializer(many=True)
    longest_chain = fields.ListField(child=fields.CharField())
    is_longest = fields.BooleanField(help_text="False if the search among cycles gave up.")


class EssayAnswerSerializer(Serializer):
    feedback = EssayFeedbackSerializer(allow_null=True, help_text="Null until the essay is marked.")
    job = JobSerializer(allow_null=True, help_text="The model's marking of it.")


class StandingSerializer(Serializer):
    number = fields.IntegerField(allow_null=True)
    obstacle = fields.CharField(help_text="Why no model can mark essays.")
    is_weak = fields.BooleanField()
    evidence = fields.CharField()


class ClassFeedbackSerializer(Serializer):
    essays = fields.IntegerField(allow_null=True, help_text="Null until a large project is first summed up.")
    marked_by_model = fields.IntegerField(allow_null=True)
    parts = PartCountSerializer(many=True)
    groups = fields.ListField(child=fields.CharField())
    model = StandingSerializer()
    job = JobSerializer(allow_null=True, help_text="Set while the figures are behind the work.")
    marking = JobSerializer(allow_null=True)


class EntrySerializer(Serializer):
    """Passes entries through unchanged, so that the view can look up a whole page's essays in one query."""

    def to_representation(self, entry: Any) -> Any:
        return entry


class EssaySummarySerializer(Serializer):
    number = fields.IntegerField()
    id = fields.CharField()
    student = fields.CharField(allow_blank=True, help_text="Their name, if the essay came with one.")
    metadata = fields.DictField(child=fields.CharField(), help_text="The short values of its other columns.")
    marked_by = fields.CharField(help_text="gold, annotator or model.")
    concepts = fields.IntegerField()
    links = fields.IntegerField()
    reversed_links = fields.IntegerField()
    extra_links = fields.IntegerField()
    longest_chain = fields.IntegerField(help_text="In links.")


class IdealEditSerializer(Serializer):
    action = fields.ChoiceField(get_args(Action))
    name = _optional("A concept, or a link's source.")
    other = _optional("A link's target. To `change` a concept, its name from now on.")
    type = _optional("A link's type.")
    tag = _optional("To `change` a concept, its short name from now on.")
    definition = _optional("To `change` a concept, its description from now on.")


class IdealEditsSerializer(Serializer):
    based_on = fields.IntegerField(help_text="The scheme's version, as you last read it.")
    edits = fields.ListField(child=IdealEditSerializer(), max_length=MAX_EDITS)
    note = fields.CharField(max_length=300, allow_blank=True, default="")
