"""The editor of the ideal explanation. The page holds the unsaved edits, and each request replays them."""

from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from annotator.access import project_for, signed_in
from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Scheme
from annotator.corpus.scheme_changes import may_affect_work
from annotator.essays import ideal as drawing
from annotator.essays.actions.ideal import is_in_use, save_ideal, summary
from annotator.essays.drawing.picture import PartStyle, picture
from annotator.essays.feedback import Ideal, Part
from annotator.essays.ideal import MAX_EDITS, Action, Edit, InUse
from annotator.models import Project, Role
from annotator.views.forms import posted_id

T = TypeVar("T")
_LINK_ACTIONS: tuple[Action, ...] = ("unlink", "reverse")


@dataclass
class Draft:
    scheme: Scheme
    in_use: InUse
    edits: list[Edit] = field(default_factory=list)

    def add(self, edit: Edit) -> None:
        if len(self.edits) >= MAX_EDITS:
            raise InputError(f"Save these {MAX_EDITS} changes before you make more.")
        self.scheme = drawing.edited(self.scheme, edit, self.in_use)
        self.edits.append(edit)

    def replay(self, edits: list[Edit]) -> list[str]:
        """Apply the edits, and return a message for each that no longer applies."""
        lost = []
        for edit in edits:
            try:
                self.add(edit)
            except InputError as error:
                lost.append(f"One of your changes no longer applies. {error}")
        return lost


def _decoded(json: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(json, type=kind)
    except msgspec.DecodeError as error:
        raise InputError("This form is incomplete. Reload the page and try again.") from error


def _encoded(value: Edit | list[Edit]) -> str:
    return msgspec.json.encode(value).decode()


def _asked_for(given: QueryDict) -> Edit | None:
    if given.get("do") == "add":
        return Edit("add", given.get("new", ""))
    if given.get("do") == "link":
        return Edit("link", given.get("source", ""), given.get("target", ""), given.get("type", ""))
    return _decoded(given["edit"], Edit) if given.get("edit") else None  # type: ignore[arg-type]


def _typed(given: QueryDict, scheme: Scheme) -> Edit | None:
    """Return the edit typed into the chosen concept's fields. It applies whichever button was pressed."""
    if not (label := drawing.concepts(scheme).get(given.get("concept", ""))):
        return None
    name, tag, definition = (
        given.get(key, "").replace("\r\n", "\n").replace("\0", "").strip() for key in ("name", "tag", "definition")
    )
    # Compare with what the page showed, so that an untouched form doesn't undo someone else's change.
    if _encoded(edit := Edit("change", label.name, name, tag=tag, definition=definition)) == given.get("as_shown"):
        return None
    return edit


def _act(draft: Draft, given: QueryDict) -> str:
    """Apply the form's edits, and return the id of the part to show next."""
    chosen = given.get("choose", given.get("chosen", ""))
    if asked := _asked_for(given):
        draft.add(asked)
        chosen = Part(asked.other, asked.name, asked.type).id if asked.action == "reverse" else chosen
    if typed := _typed(given, draft.scheme):
        draft.add(typed)
        chosen = Part(drawing.tidy(typed.other)).id if chosen == Part(typed.name).id else chosen
    return chosen


def edit_ideal(request: HttpRequest, slug: str) -> HttpResponse:
    project, given = project_for(request.user, slug, Role.LEAD), request.POST
    if not drawing.may_have_ideal(project.scheme):
        return render(request, "essays/ideal.html", {"project": project})
    draft, latest = Draft(project.scheme, cache(lambda label: is_in_use(project, label))), project.scheme_version.number
    chosen, notices, refusal = given.get("chosen", ""), [], None
    if request.method == "POST":
        edits = _decoded(given.get("edits", ""), Annotated[list[Edit], msgspec.Meta(max_length=MAX_EDITS)])  # type: ignore[arg-type,var-annotated]
        notices = draft.replay(edits[:-1] if given.get("do") == "undo" else edits)
        if posted_id(request, "based_on") != latest:
            notices.insert(
                0, f"Version {latest} was saved meanwhile. Here it is with your changes: check it, and save."
            )
        try:
            chosen = chosen if given.get("do") == "undo" else _act(draft, given)
            if given.get("do") == "save" and not notices:
                version = save_ideal(project, draft.edits, latest, signed_in(request.user))
                messages.success(request, f"Saved as version {version.number}.")
                return redirect("ideal", slug)
        except InputError as error:
            refusal = error
    parts = {"project": project, "notices": notices, "refusal": refusal, "typed": given if refusal else {}}
    return render(request, "essays/ideal.html", parts | _shown(project, draft, chosen))


def _shown(project: Project, draft: Draft, chosen_id: str) -> dict[str, Any]:
    old, scheme, ideal = project.scheme, draft.scheme, Ideal(draft.scheme)
    chosen = next((part for part in (*map(Part, ideal.labels), *ideal.links) if part.id == chosen_id), None)
    links = [
        {"name": ideal.name(link)} | {action: _encoded(Edit(action, *link)) for action in _LINK_ACTIONS}
        for link in ideal.links
        if not chosen or link == chosen or (not chosen.is_link and chosen.source in (link.source, link.target))
    ]
    looks = {Part(name): PartStyle("outside") for name in ideal.labels if Part(name) not in ideal.parts}
    parts = {
        "graph": picture(ideal, looks | ({chosen: PartStyle("chosen")} if chosen else {})),
        "ideal": ideal,
        "types": drawing.directed_types(scheme),
        "edits": _encoded(draft.edits),
        "changes": len(draft.edits),
        "summary": summary(old, scheme) if scheme != old else "",
        "affects_work": may_affect_work(old, scheme) and project.data_version > 0,
        "chosen": chosen,
        "links": links,
        "clear": _encoded(Edit("clear")),
        "retired": [(label.name, _encoded(Edit("add", label.name))) for label in scheme.labels if label.retired],
    }
    if chosen and not chosen.is_link:
        label = ideal.labels[chosen.source]
        definition = label.definition.replace("\r\n", "\n").strip()
        parts["concept"] = {
            "label": label,
            "in_use": draft.in_use(label.name),
            "remove": _encoded(Edit("remove", label.name)),
            "as_shown": _encoded(Edit("change", label.name, label.name, tag=label.tag, definition=definition)),
        }
    return parts
