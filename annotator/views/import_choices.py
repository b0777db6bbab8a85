"""Forms for an import that needs an answer: which column, or what becomes of unknown names."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from annotator.corpus.formats.choices import ADD, DROP
from annotator.corpus.formats.names import KINDS, names_in
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import counted

# A form has room for only so many fields. The choice for all the others covers the rest.
_NAMES_LISTED = 300
_MAP = "map:"
_ASKS = {
    "column": "Which column?",
    "id_column": "Which column holds the ids?",
    "sheet": "Which sheet?",
    "offsets": "How does the file count an emoji?",
    "tag_names": "The names of the tags, in order",
    "by_annotator": "Whose work is it?",
}


class AnswerForm(forms.Form):
    def __init__(self, *args: Any, question: dict[str, Any], **options: Any) -> None:
        super().__init__(*args, **options)
        option, answers = question["option"], list(question["answers"].items())
        kind = bool if option == "by_annotator" else str
        self.fields[option] = (
            forms.TypedChoiceField(label=_ASKS[option], choices=answers, coerce=kind, widget=forms.RadioSelect)
            if answers
            else forms.CharField(label=_ASKS[option])
        )


class NamesForm(forms.Form):
    unknown = forms.ChoiceField(
        label="Every name that isn't set above",
        required=False,
        choices=[("", "Choose…"), (ADD, "Add it to the scheme"), (DROP, "Drop its marks")],
    )

    def __init__(self, *args: Any, question: dict[str, Any], scheme: Scheme, **options: Any) -> None:
        super().__init__(*args, **options)
        self.names = {f"name-{at}": one for at, one in enumerate(question["names"][:_NAMES_LISTED])}
        self.unlisted = len(question["names"]) - len(self.names)
        known = names_in(scheme)
        for key, one in self.names.items():
            targets = known[one["kind"]] if one["kind"] != "attribute" else []
            choices = [
                ("", "Choose…"),
                (ADD, "Add it to the scheme"),
                *((_MAP + name, f"Map to {name}") for name in targets),
            ]
            choices.append((DROP, f"Drop it, and lose {counted(one['count'], 'mark')}"))
            self.fields[key] = forms.ChoiceField(required=False, choices=choices)

    def rows(self) -> list[dict[str, Any]]:
        return [one | {"kind": KINDS[one["kind"]], "field": self[key]} for key, one in self.names.items()]

    def clean(self) -> dict[str, Any]:
        """As the options of an import."""
        fates = {f"{one['kind']}:{one['name']}": self.cleaned_data.get(key, "") for key, one in self.names.items()}
        others = self.cleaned_data.get("unknown", "")
        if not others and (open_names := self.unlisted + sum(not fate for fate in fates.values())):
            raise ValidationError(f"Choose what becomes of {counted(open_names, 'more name')}.")
        return {
            "mapping": {name: fate.removeprefix(_MAP) for name, fate in fates.items() if fate.startswith(_MAP)},
            "add": [name for name, fate in fates.items() if fate == ADD],
            "drop": [name for name, fate in fates.items() if fate == DROP],
            "unknown": others,
        }
