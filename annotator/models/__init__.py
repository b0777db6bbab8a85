from annotator.models import lookups  # noqa: F401  Importing it registers the lookups.
from annotator.models.annotations import Annotation, Assignment, Question, Revision
from annotator.models.audit import AuditEntry
from annotator.models.cached_counts import Summary
from annotator.models.contexts import EVERYONE, URGENT, Context, Queue, Source, Split, Suggestion
from annotator.models.gold import AdjudicationLease, Deliberation, Gold
from annotator.models.jobs import Job, Worker
from annotator.models.marks import Mark
from annotator.models.projects import Invitation, Membership, Project, Role, SchemeVersion
from annotator.models.reports import AgreementReport, Release
from annotator.models.rounds import Qualification, Round
from annotator.models.users import ApiToken, SignInAttempt, User
from annotator.models.visibility import HiddenRange

__all__ = [
    "EVERYONE",
    "URGENT",
    "AdjudicationLease",
    "AgreementReport",
    "Annotation",
    "ApiToken",
    "Assignment",
    "AuditEntry",
    "Context",
    "Deliberation",
    "Gold",
    "HiddenRange",
    "Invitation",
    "Job",
    "Mark",
    "Membership",
    "Project",
    "Qualification",
    "Question",
    "Queue",
    "Release",
    "Revision",
    "Role",
    "Round",
    "SchemeVersion",
    "SignInAttempt",
    "Source",
    "Split",
    "Suggestion",
    "Summary",
    "User",
    "Worker",
]
