from collections.abc import Mapping
from typing import Any

from django import forms

from annotator.corpus.errors import InputError
from annotator.views.forms import percent_field
from mlbackend.learners.catalogue import DEFAULT_LEARNER, LEARNERS, LINKERS, LearnerSpec, stored_options
from mlbackend.queries.learning import installation_options
from mlbackend.selection.policy import MOST_BLIND_PERCENT, STRATEGIES

_FIELDS = {str: forms.CharField, int: forms.IntegerField, float: forms.FloatField}


def _described(entries: Mapping[str, LearnerSpec]) -> list[tuple[str, str]]:
    return [(name, f"{name}: {entry.summary}") for name, entry in entries.items()]


class MethodForm(forms.Form):
    learner = forms.ChoiceField(choices=_described(LEARNERS), initial=DEFAULT_LEARNER)
    linker = forms.ChoiceField(choices=[("", "The learner's own"), *_described(LINKERS)], required=False)

    def __init__(self, *args: Any, usual_encoder: str = "", **arguments: Any) -> None:
        """Adds a field for each learner option that is given as `usual_<name>`. That value is its placeholder."""
        arguments["usual_encoder"] = usual_encoder
        options, defaults = stored_options(), installation_options()
        usual = {name: value for name in options if (value := arguments.pop(f"usual_{name}", None)) is not None}
        super().__init__(*args, **arguments)
        for name, value in usual.items():
            option = options[name]
            self.fields[name] = _FIELDS[type(option.default)](required=False, help_text=option.help, **option.limits)
            self.fields[name].widget.attrs["placeholder"] = defaults[name] if value == "" else value
        self.order_fields(["automatic", "learner", "linker", *usual])


class LearningForm(MethodForm):
    automatic = forms.BooleanField(label="Retrain as work comes in", required=False)
    strategy = forms.ChoiceField(
        label="Order of contexts", choices=[(name, f"{name}: {order}") for name, order in STRATEGIES.items()]
    )
    blind_percent = percent_field(
        "Share without suggestions, in %",
        "They show what suggestions do to people's work, and models are judged on them.",
        MOST_BLIND_PERCENT,
    )
    pinned = forms.BooleanField(label="Keep the current model, even if a better one is trained", required=False)

    # The settings and the current model as they stood when the page was opened.
    seen = forms.JSONField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, current: int | None = None, **options: Any) -> None:
        """`current` is the number of the current model."""
        super().__init__(*args, **options)
        self.current = current
        shown = {name: self.initial.get(name) for name in self.fields if name != "seen"}
        self.initial = shown | {"seen": shown | {"current": current}}
        if current:
            self.fields["pinned"].label = f"Keep model {current}, even if a better one is trained or imported"
        else:
            self.fields["pinned"].widget = forms.HiddenInput()

    def changes(self) -> dict[str, Any]:
        """Only what this person changed, so that saving doesn't undo what was done since the page was opened."""
        given = dict(self.cleaned_data)
        seen = given.pop("seen")
        if not isinstance(seen, dict):
            seen = {"pinned": False, "current": self.current}
        changed = {name: value for name, value in given.items() if value != seen.get(name)}
        if "pinned" in changed and seen.get("current") != self.current:
            raise InputError(
                f"Model {self.current} has become the current one since this page was opened, so nothing was saved. "
                "Open the page again to choose whether to keep it."
            )
        return changed


class ModelUploadForm(forms.Form):
    file = forms.FileField(label="An exported model", widget=forms.FileInput({"accept": ".zip"}))
