"""Every route: who may use it, a valid request for each method, and for a page the API routes that do the same.

To add a route, add a `page` or `api` row. Its address gets its ids from tests/study.py; where the usual one doesn't
fit, name another, as in `id="waiting job"`. GET needs no mention. Each other method takes a body that succeeds.
"""

import json
from dataclasses import dataclass, field

import msgspec
from django.urls import URLResolver, get_resolver, reverse

from annotator.corpus.scheme_file import write_scheme
from tests.helpers import PARSER, SCHEME, inline
from tests.papers import as_uploads

ADMINISTRATOR = {"administrator"}
LEAD = ADMINISTRATOR | {"lead"}
ADJUDICATOR = LEAD | {"adjudicator"}
MEMBER = ADJUDICATOR | {"annotator", "author"}
# Of the annotation in the address.
AUTHOR = {"author"}
# Of the token or job.
OWNER = {"lead"}
# The outsider leads another project.
ANY_LEAD = LEAD | {"outsider"}
SIGNED_IN = MEMBER | {"outsider", "leaver"}
ANYONE = SIGNED_IN | {"anonymous"}


class Id(str):
    """In a body, the study's id of this name."""


class Files(dict):
    """In a body, uploads by their names."""


@dataclass
class Route:
    name: str
    who: set
    # For a page: the API routes that do the same, or a NoApi.
    api: str = ""
    bodies: dict = field(default_factory=dict)
    ids: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)
    # Who may use the methods other than GET, if fewer may.
    writers: set | None = None
    # False where a valid request may store nothing, whatever its method.
    stores: bool = True
    # What the others get, if not the usual 401, 403 or 404.
    refusal: int | None = None

    def allowed(self, method):
        return self.who if method == "GET" or self.writers is None else self.writers

    def url(self, study, **changed):
        arguments = study.arguments(PATTERNS[self.name][0], **self.ids) | changed
        return reverse(self.name, kwargs=arguments, query=self.query)

    def body(self, study, method):
        def filled(value):
            return (
                study.ids[value] if isinstance(value, Id) else as_uploads(value) if isinstance(value, Files) else value
            )

        return {name: filled(value) for name, value in self.bodies.get(method, {}).items()}

    def send(self, client, study, method, url=None, **changed):
        url, body = url or self.url(study), self.body(study, method) | changed
        has_files = any(isinstance(value, Files) for value in self.bodies.get(method, {}).values())
        if method == "POST" and (self.api or has_files):
            return client.post(url, body)
        return client.generic(method, url, json.dumps(body) if body else "", "application/json")


class NoApi(str):
    """Why a script has no use for the page."""


def page(name, who, api="", **more):
    bodies = {key.upper(): more.pop(key) for key in ("post", "put", "patch", "delete") if key in more}
    options = {key: more.pop(key) for key in ("query", "writers", "stores", "refusal") if key in more}
    return Route(name, who, api, bodies, ids=more, **options)


def api(name, who, **more):
    return page(name, who, **more)


def _patterns(patterns, prefix=""):
    for one in patterns:
        if isinstance(one, URLResolver):
            yield from _patterns(one.url_patterns, prefix + str(one.pattern))
        else:
            yield one.name, (prefix + str(one.pattern), one.callback)


ALL_PATTERNS = list(_patterns(get_resolver().url_patterns))
PATTERNS = dict(ALL_PATTERNS)

_BROWSER = NoApi("A script has a token, and never handles a password.")
_PASSWORD = "a long new phrase"
_MARKS = msgspec.to_builtins(inline(PARSER).markup)
_SAVE = {"markup": _MARKS, "base_version": 0}
_TOML = write_scheme(SCHEME)
_TEXTS = Files({"new.txt": "It leaks."})
_ZIP = Files({"model.zip": "PK"})
_WINDOWS = {"method": "windows", "window": 2}
_PILOT = {"name": "Second", "size": 1, "shared_percent": 0, "shared_among": 2, "core_percent": 100, "check_percent": 0}
_RECIPE = {"name": "v2", "dev_percent": 10, "test_percent": 10, "seed": 1}
_SETTINGS = {"test_percent": 5, "lease_hours": 2}
_EDITS = [{"action": "add", "name": "CAUSE"}]
_NEW_PASSWORD = {"old_password": "-", "new_password1": _PASSWORD, "new_password2": _PASSWORD}

# fmt: off
ROUTES = [
    # Accounts
    page("first-account", ANYONE, _BROWSER, post={"name": "Late", "password": _PASSWORD}, stores=False),
    page("sign-in", ANYONE, _BROWSER, post={"username": "lead", "password": "-"}),
    page("sign-out", SIGNED_IN, _BROWSER, post={}),
    page("join", ANYONE, _BROWSER, post={"name": "Newcomer", "password": _PASSWORD}, stores=False,
         writers=ANYONE - {"leaver"}, refusal=400),
    page("reset-password", ANYONE, _BROWSER, post={"password": _PASSWORD}),
    page("change-password", SIGNED_IN, _BROWSER, post=_NEW_PASSWORD),
    page("account", SIGNED_IN, "api-own-account api-tokens", post={"name": "A script"}),
    page("revoke-token", OWNER, "api-token", post={"token": Id("token")}),
    page("accounts", ADMINISTRATOR, "api-accounts api-reset-link", post={"account": Id("account")}),
    page("change-account", ADMINISTRATOR, "api-account", post={"account": Id("account"), "change": "deactivate"}),
    page("api-docs", SIGNED_IN, "api-schema"),
    api("api-schema", ANYONE),
    api("api-own-account", SIGNED_IN),
    api("api-tokens", SIGNED_IN, post={"name": "A script"}),
    api("api-token", OWNER, delete={}),
    api("api-accounts", ADMINISTRATOR),
    api("api-account", ADMINISTRATOR, patch={"active": False}),
    api("api-reset-link", ADMINISTRATOR, post={}),

    # Projects
    page("projects", SIGNED_IN, "api-projects", writers=ANY_LEAD, post={"name": "New", "scheme": "problem-solving"}),
    page("demo", ANY_LEAD, "api-demo", post={}),
    page("project", MEMBER, "api-project"),
    page("overview", LEAD, "api-overview api-questions"),
    page("answer-question", LEAD, "api-answer", post={"question": Id("question"), "answer": "Yes."}),
    api("api-projects", SIGNED_IN, writers=ANY_LEAD, post={"name": "New", "toml": _TOML}),
    api("api-demo", ANY_LEAD, post={"scheme": "causal-explanation"}),
    api("api-project", MEMBER),
    api("api-settings", LEAD, patch=_SETTINGS),
    api("api-overview", LEAD),
    api("api-questions", LEAD),
    api("api-answer", LEAD, put={"answer": "Yes."}),

    # Schemes
    page("rubric", MEMBER, "api-schemes"),
    page("rubric-version", MEMBER, "api-scheme"),
    page("scheme-file", MEMBER, "api-scheme-file"),
    page("edit-scheme", LEAD, "api-schemes", post={"toml": _TOML, "based_on": Id("scheme")}),
    page("preview-scheme", LEAD, "api-scheme-impact", post={"toml": _TOML, "check": "on"}, stores=False),
    api("api-schemes", MEMBER, writers=LEAD, post={"toml": _TOML, "note": "Back", "based_on": Id("scheme")}),
    api("api-scheme", MEMBER),
    api("api-scheme-file", MEMBER),
    api("api-scheme-impact", LEAD, post={"toml": _TOML}, stores=False),

    # People and rounds
    page("people", LEAD, "api-members api-member-reset-link", post={"member": Id("member")}),
    page("invite", LEAD, "api-invitations", post={"role": "lead", "days": 7}),
    page("withdraw-invitation", LEAD, "api-invitation", post={"invitation": Id("invitation")}),
    page("update-member", LEAD, "api-member", post={"member": Id("member"), "role": "lead"}),
    page("plan", LEAD, "api-rounds api-settings", post=_SETTINGS),
    page("new-round", LEAD, "api-rounds", post=_PILOT),
    page("round", LEAD, "api-round", post=_PILOT),
    page("delete-round", LEAD, "api-round", post={}),
    page("waive-training", LEAD, "api-waive", id="training", post={"member": Id("member")}),
    api("api-members", LEAD),
    api("api-member", LEAD, patch={"role": "lead"}),
    api("api-member-reset-link", LEAD, post={}),
    api("api-invitations", LEAD, post={"role": "lead", "days": 7}),
    api("api-invitation", LEAD, delete={}),
    api("api-rounds", LEAD, post=_PILOT | {"kind": "pilot", "people": ["author"], "scheme_version": 1}),
    api("api-round", LEAD, patch=_PILOT, delete={}),
    api("api-waive", LEAD, id="training", post={"person": "annotator"}),

    # Annotating
    page("annotate", MEMBER, "api-next"),
    page("annotation", AUTHOR, "api-annotation"),
    page("feedback", AUTHOR, NoApi("It teaches a trainee. The lead has the scores in the overview."), id="trained"),
    page("my-work", MEMBER, "api-annotations"),
    api("api-next", MEMBER, post={}),
    api("api-annotations", MEMBER),
    api("api-annotation", AUTHOR),
    api("api-draft", AUTHOR, put=_SAVE | {"writer": "tab", "sequence": 1, "rejected": ["a"], "active_seconds": 1}),
    api("api-submit", AUTHOR, post=_SAVE),
    api("api-skip", AUTHOR, post={"reason": "Garbled"}),
    api("api-ask", AUTHOR, post={"text": "Why?", "about": [0, 3]}),

    # Browsing and adjudicating
    page("agreement", ADJUDICATOR, "api-agreement"),
    page("browse", ADJUDICATOR, "api-contexts api-work"),
    page("concordance", ADJUDICATOR, "api-concordance api-varied-phrases"),
    page("adjudicate", ADJUDICATOR, "api-adjudication"),
    page("accept-unanimous", ADJUDICATOR, "api-accept-unanimous", post={}),
    page("adjudicate-next", ADJUDICATOR, "api-adjudicate-next", post={}),
    page("context", ADJUDICATOR, "api-context api-disputes api-revisions"),
    page("decide", ADJUDICATOR, "api-decide", post={"dispute": Id("dispute"), "choice": "reject"}),
    page("discard-decisions", ADJUDICATOR, "api-discard-decisions", post={}),
    page("settle", ADJUDICATOR, "api-settle", post={"revision": Id("revisions")}),
    page("edit-gold", ADJUDICATOR, "api-gold"),
    page("make-example", ADJUDICATOR, "api-make-example", post={"dispute": Id("dispute")}),
    page("toggle-view", ADJUDICATOR, NoApi("It only changes how a page looks."), post={"option": "in-full"}),
    api("api-agreement", ADJUDICATOR),
    api("api-contexts", ADJUDICATOR),
    api("api-context", ADJUDICATOR),
    api("api-work", ADJUDICATOR),
    api("api-revisions", ADJUDICATOR),
    api("api-concordance", ADJUDICATOR, query={"phrase": "on tweets"}),
    api("api-varied-phrases", ADJUDICATOR),
    api("api-adjudication", ADJUDICATOR),
    api("api-accept-unanimous", ADJUDICATOR, post={}),
    api("api-adjudicate-next", ADJUDICATOR, post={}),
    api("api-discard-decisions", ADJUDICATOR, post={}),
    api("api-disputes", ADJUDICATOR),
    api("api-decide", ADJUDICATOR, put={"choice": "edit", "label": "ROOT", "start": 20, "end": 26}, delete={}),
    api("api-make-example", ADJUDICATOR, post={}),
    api("api-settle", ADJUDICATOR, post={"revisions": Id("revisions")}),
    api("api-gold", ADJUDICATOR, put={"markup": _MARKS, "revisions": Id("revisions")}),

    # Files, jobs and releases
    page("files", LEAD, "api-imports", post={"uploads": _TEXTS}),
    page("export", LEAD, "api-exports", post={"export-format": "bio"}),
    page("answer-import", LEAD, "api-job-retry", id="asking job", post={"unknown": "drop"}),
    page("cancel-job", LEAD, "api-job-cancel", id="waiting job", post={}),
    page("releases", LEAD, "api-releases", post=_RECIPE),
    page("release-file", LEAD, "api-release-file"),
    api("api-imports", LEAD, post={"files": _TEXTS, "annotator": "Someone", "map": ["A=ROOT"]}),
    api("api-exports", LEAD, post={"format": "bio", "origin": "gold"}),
    api("api-job", LEAD),
    api("api-job-file", LEAD),
    api("api-job-cancel", LEAD, id="waiting job", post={}),
    api("api-job-retry", LEAD, id="asking job", post={"unknown": "drop", "map": ["A=ROOT"]}),
    api("api-releases", LEAD, post=_RECIPE),
    api("api-release-file", LEAD),

    # The ideal explanation, and feedback by it
    page("ideal", LEAD, "api-ideal", post={"edits": json.dumps(_EDITS), "based_on": Id("scheme"), "do": "save"}),
    page("class-feedback", ADJUDICATOR, "api-class-feedback api-feedback-essays api-mark-class", post={}),
    page("essay-feedback", ADJUDICATOR, "api-essay-feedback", post={}),
    page("paste-essay", ADJUDICATOR, "api-paste-essay", post={"text": "It leaks."}),
    page("pasted-essay", ADJUDICATOR, "api-pasted-essay", id="pasted"),
    api("api-ideal", LEAD, post={"edits": _EDITS, "based_on": Id("scheme")}),
    api("api-class-feedback", ADJUDICATOR),
    api("api-feedback-essays", ADJUDICATOR),
    api("api-feedback-table", ADJUDICATOR),
    api("api-mark-class", ADJUDICATOR, post={}),
    api("api-essay-feedback", ADJUDICATOR, post={}),
    api("api-paste-essay", ADJUDICATOR, post={"text": "It leaks."}),
    api("api-pasted-essay", ADJUDICATOR, id="pasted"),

    # Activity, health and archives
    page("jobs", LEAD, "api-jobs api-workers"),
    page("audit", LEAD, "api-audit"),
    page("all-jobs", ADMINISTRATOR, "api-all-jobs"),
    page("all-audit", ADMINISTRATOR, "api-all-audit"),
    *(page(name, ANYONE, NoApi("It answers in JSON.")) for name in ("health", "health-live", "health-ready")),
    page("archive", LEAD, "api-archives", post={}),
    page("delete-project", LEAD, "api-delete-project", post={"confirm": "Study"}),
    page("deletion", OWNER, "api-job"),
    page("import-project", ADMINISTRATOR, "api-import-project", post={"file": _ZIP}),
    api("api-jobs", LEAD),
    api("api-workers", LEAD),
    api("api-audit", LEAD),
    api("api-all-jobs", ADMINISTRATOR),
    api("api-all-audit", ADMINISTRATOR),
    api("api-archives", LEAD, post={}),
    api("api-delete-project", LEAD, post={"confirm": "Study"}),
    api("api-import-project", ADMINISTRATOR, post={"file": _ZIP}),

    # Papers
    page("papers", LEAD, "api-papers api-paper-uploads",
         post={"upload-papers": _TEXTS, "upload-method": "windows", "upload-window": 2}),
    page("choose-contexts", LEAD, "api-choose-contexts", post=_WINDOWS),
    page("paper", LEAD, "api-paper"),
    page("paper-upload", LEAD, "api-paper-upload api-uploaded-papers", post=_WINDOWS),
    page("uploaded-paper", LEAD, "api-uploaded-paper"),
    page("leave-out-paper", LEAD, "api-uploaded-paper", post={"leave": Id("uploaded paper")}),
    page("commit-papers", LEAD, "api-commit-papers", post={}),
    page("discard-papers", LEAD, "api-paper-upload", post={}),
    api("api-papers", LEAD),
    api("api-paper", LEAD),
    api("api-choose-contexts", LEAD, post={"contexts": "windows", "papers": []}),
    api("api-paper-uploads", LEAD, post={"files": _TEXTS}),
    api("api-paper-upload", LEAD, put={"contexts": "windows"}, delete={}),
    api("api-uploaded-papers", LEAD),
    api("api-uploaded-paper", LEAD, put={"left_out": True}),
    api("api-commit-papers", LEAD, post={}),

    # Models, mistakes and the map
    page("model", LEAD, "api-models api-model-status api-model-report", post={}),
    page("model-methods", LEAD, "api-learning api-models api-import-model", post={"upload": "", "upload-file": _ZIP}),
    page("model-activity", MEMBER, "api-next"),
    page("use-model", LEAD, "api-use-model", post={"model": Id("model")}),
    page("release-model", LEAD, "api-learning", post={}),
    page("export-model", LEAD, "api-export-model", post={"model": Id("model")}),
    page("mistakes", ADJUDICATOR, "api-mistakes api-dismiss-mistake", post={"right": Id("disputed")}),
    page("map", LEAD, "api-map api-map-status api-map-search", post={}),
    page("send-row", LEAD, "api-send-row", post={"row": Id("map row")}),
    page("download-map", LEAD, "api-map-file"),
    api("api-models", LEAD, post={"learner": "crf", "encoder": ""}),
    api("api-use-model", LEAD, post={}),
    api("api-export-model", LEAD, post={}),
    api("api-import-model", LEAD, post={"file": _ZIP}),
    api("api-model-report", LEAD),
    api("api-model-status", LEAD),
    api("api-learning", LEAD, patch={"blind_percent": 5, "encoder": ""}),
    api("api-mistakes", ADJUDICATOR, post={}),
    api("api-dismiss-mistake", ADJUDICATOR, post={"number": Id("disputed")}),
    api("api-map", LEAD, post={}),
    api("api-map-status", LEAD),
    api("api-map-search", LEAD, post={"question": "What leaks?", "sure": 0.5}),
    api("api-send-row", LEAD, post={}),
    api("api-map-file", LEAD),
]
# fmt: on
