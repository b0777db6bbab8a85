from django.apps import apps
from django.template.loader import render_to_string
from django.urls import reverse

from annotator.actions.backup.inventory import Inventory
from annotator.corpus.scheme import Scheme
from annotator.essays.actions.feedback import discard_old_essays
from annotator.essays.drawing.picture import picture
from annotator.essays.feedback import Ideal
from annotator.essays.ideal import may_have_ideal
from annotator.extensions import Button, JobKind, Plugin, Tab
from annotator.models import Context, Project, Role

_JOBS_WITH_A_MODEL = {
    "mark-class": JobKind("Marking essays", "annotator.essays.actions.feedback:run_marking", queue="ml"),
    # Someone is waiting for these two, so they don't queue behind a training.
    "mark-essay": JobKind("Marking an essay", "annotator.essays.actions.feedback:run_marking"),
    "pasted-essay": JobKind("Marking a pasted essay", "annotator.essays.actions.feedback:run_pasted"),
}


class EssaysPlugin(Plugin):
    jobs = {
        "sum-up-class": JobKind("Summing up the essays", "annotator.essays.actions.feedback:run_sum_up"),
        **(_JOBS_WITH_A_MODEL if apps.is_installed("mlbackend") else {}),
    }
    hourly_tasks = (discard_old_essays,)
    tables = Inventory(carried=("annotator.ModelMarks",), left_behind=("annotator.FeedbackReport",))

    def tabs(self, project: Project) -> list[Tab]:
        return [Tab(80, Role.ADJUDICATOR, "class-feedback", "Feedback")] if project.scheme.ideal else []

    def rubric_figure(self, scheme: Scheme) -> tuple[str, str] | None:
        if not scheme.ideal:
            return None
        return "The ideal explanation", render_to_string("essays/rubric.html", {"graph": picture(Ideal(scheme))})

    def rubric_buttons(self, project: Project, scheme: Scheme) -> list[Button]:
        draw = Button(reverse("ideal", args=[project.slug]), "Draw the ideal explanation", bool(scheme.ideal))
        return [draw] if may_have_ideal(scheme) else []

    def context_buttons(self, context: Context) -> list[Button]:
        feedback = Button(reverse("essay-feedback", args=[context.pk]), "Feedback")
        return [feedback] if context.project.scheme.ideal else []


PLUGIN = EssaysPlugin()
