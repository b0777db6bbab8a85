from django.db import transaction

from annotator.actions.schemes import add_version
from annotator.corpus.errors import InputError
from annotator.corpus.examples import example_of
from annotator.models import Context, Project, SchemeVersion, User
from annotator.queries.adjudication import case_of


@transaction.atomic
def make_example(
    context: Context, dispute_id: str, author: User, remark: str | None = None
) -> tuple[str, SchemeVersion]:
    """Adds a decided dispute to the rubric as an example, once. Returns its label or link type, and the version.

    The `remark` is public, and goes into releases. With None, an existing example keeps its remark.
    """
    case, project = case_of(context), context.project
    dispute = next((one for one in case.merge.disputes if one.id == dispute_id), None)
    if not dispute or not (example := example_of(dispute, case.markup, context.text)):
        raise InputError("Decide this disagreement first.")
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    latest = project.schemes.latest("number")
    if remark is None:
        remark = example.present_remark(latest.definition) or ""
    scheme = example.added_to(latest.definition, remark)
    if scheme == latest.definition:
        return example.name, latest
    return example.name, add_version(project, scheme, author, f"An example of {example.name}, from adjudication")
