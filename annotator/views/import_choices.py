"""Forms for an import that needs an answer: one of several, or what becomes of each unknown name."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.html import format_html

from annotator.corpus.formats.choices import ADD, DROP
from annotator.corpus.formats.name_mapping import KINDS, names_in
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import counted
from annotator.schemes.lookup import AUTO

# Django limits the number of fields in a form. Further names share the choice "Every name that isn't set above".
_NAMES_LISTED = 300
_MAP = "map:"
_ASKS = {
    "column": "Which column?",
    "id_column": "Which column holds the ids?",
    "sheet": "Which sheet?",
    "offsets": "How does the file count an emoji?",
    "tag_names": "The names of the tags, in order",
    "by_annotator": "Why do they share ids?",
    "ignore_ids": "Why do they share ids?",
    "encoding": "Which of these reads right?",
    "bad_marks": "What becomes of them?",
    "context_per": "What is a context?",
    "changed_texts": "What are the file's texts?",
    "changed_metadata": "Which values are right?",
    "model_marks": "What becomes of the model's marks?",
}


class AnswerForm(forms.Form):
    def __init__(self, *args: Any, question: dict[str, Any], **options: Any) -> None:
        super().__init__(*args, **options)
        self.option, self.instead = question["option"], question.get("instead", {})
        previews, label = question.get("previews", {}), _ASKS[self.option]
        answers = [
            (value, format_html('{} <span class="preview" dir="auto">{}</span>', meaning, previews[value]))
            if value in previews
            else (value, meaning)
            for value, meaning in (question["answers"] | self.instead).items()
        ]
        if not answers:
            self.fields[self.option] = forms.CharField(label=label)
            return
        self.fields[self.option] = forms.ChoiceField(label=label, choices=answers, widget=forms.RadioSelect)
        if self.option == "encoding":
            self.fields["encoding"].required = False
            self.fields["other"] = forms.CharField(
                label="Or another encoding",
                required=False,
                max_length=40,
                help_text="The encoding holds for the whole upload. If its files differ, upload them separately.",
            )

    def clean(self) -> dict[str, Any]:
        """Returns the answer as import options."""
        answer = self.cleaned_data.get("other") or self.cleaned_data.get(self.option, "")
        if not (answer or self.errors):
            raise ValidationError("Choose one of the answers.")
        if answer in self.instead:
            return {answer: True}
        return {self.option: True if self.option in ("by_annotator", "ignore_ids") else answer}


class NamesForm(forms.Form):
    unknown = forms.ChoiceField(
        label="Every name that isn't set above",
        required=False,
        choices=[("", "Choose…"), (ADD, "Add it to the scheme"), (DROP, "Drop its marks")],
    )

    def __init__(
        self, *args: Any, question: dict[str, Any], scheme: Scheme, may_build: bool = False, **options: Any
    ) -> None:
        super().__init__(*args, **options)
        self.may_build = may_build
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
        """Returns the choices as import options."""
        if self.data.get("scheme") == AUTO:
            if not self.may_build:
                raise ValidationError("The project has marks by now, so its scheme can't be replaced.")
            return {"scheme": AUTO}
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
