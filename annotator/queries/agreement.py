"""The work that an agreement report is about."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from django.db.models import Count, Q, QuerySet

from annotator.corpus.agreement.figures import ASSISTED_WORK, BLIND_WORK, Figures, left_out_lines
from annotator.corpus.agreement.measures import measures_for
from annotator.corpus.agreement.versions import SharedContext
from annotator.corpus.errors import InputError
from annotator.corpus.scheme_changes import changed_rules
from annotator.corpus.wording import listed, quoted
from annotator.models import AgreementReport, Annotation, Context, Project, Round
from annotator.queries.submissions import Submission, submitted, with_submissions
from annotator.queries.workload import Workload

BLIND, ASSISTED = "blind", "assisted"
_RULES_NAMED = 6


@dataclass(frozen=True)
class Scope:
    project: Project
    key: str
    title: str
    round: Round | None = None

    def _eligible(self) -> QuerySet[Annotation]:
        if self.round is None:
            return self.project.annotations.filter(practice=False)
        return self.project.annotations.filter(
            assignment__round=self.round, practice=self.round.kind == Round.Kind.TRAINING
        )

    def annotations(self) -> QuerySet[Annotation]:
        done = self._eligible().filter(state=Annotation.State.SUBMITTED)
        if self.key == ASSISTED:
            return done.filter(context__in=submitted(self.project).filter(revision__assisted=True).values("context"))
        return done.filter(revision__assisted=False)

    @cached_property
    def _people(self) -> dict[int, list[str]]:
        """Who has submitted each context."""
        found = defaultdict(list)
        for context, name in self.annotations().values_list("context", "user__username"):
            found[context].append(name)
        return found

    def context_ids(self) -> list[int]:
        return sorted(context for context, names in self._people.items() if len(names) > 1)

    def names(self) -> list[str]:
        return sorted({name for names in self._people.values() if len(names) > 1 for name in names})

    def shared(self) -> Iterator[SharedContext]:
        contexts = Context.objects.only("content", "sentences", "tokens")
        for context, submissions in with_submissions(contexts, self.annotations(), self.context_ids()):
            # Someone whose work came in meanwhile waits for the next report.
            by_name = {one.name: one for one in submissions if one.name in self._people[context.pk]}
            if len(by_name) > 1:
                yield self.to_compare(context, by_name)

    def to_compare(self, context: Context, submissions: dict[str, Submission]) -> SharedContext:
        """The keys of `submissions` are the names that the report shows, which may be pseudonyms."""
        return SharedContext(
            context.pk,
            context.text,
            {name: one.markup for name, one in submissions.items()},
            max(one.created for one in submissions.values()),
            {name: self._fields_added_since.get(one.scheme_id, frozenset()) for name, one in submissions.items()},
        )

    @cached_property
    def _fields_added_since(self) -> dict[int, frozenset[str]]:
        """For the id of each scheme version, the present fields that it lacked."""
        fields = frozenset(self.project.scheme.field)
        return {one.pk: fields.difference(one.definition.field) for one in self.project.schemes.all()} if fields else {}

    def left_out(self) -> list[str]:
        alone = len(self._people) - len(self.context_ids())
        counts = self._eligible().aggregate(
            assisted=Count("pk", filter=Q(state=Annotation.State.SUBMITTED, revision__assisted=True)),
            skipped=Count("pk", filter=Q(state=Annotation.State.SKIPPED)),
            drafts=Count("pk", filter=Q(state=Annotation.State.DRAFT, draft__isnull=False)),
        )
        return left_out_lines(alone) if self.key == ASSISTED else left_out_lines(alone, **counts)

    def rubric_changes(self) -> list[str]:
        """A warning, if some of the annotations were made before the rubric's rules changed."""
        shared, latest = set(self.context_ids()), self.project.scheme_version
        made_under = Counter(
            scheme
            for context, scheme in self.annotations().values_list("context", "revision__scheme")
            if context in shared
        )
        earlier = self.project.schemes.filter(pk__in=list(made_under)).order_by("number")
        changed = {one.pk: rules for one in earlier if (rules := changed_rules(one.definition, latest.definition))}
        if not changed:
            return []
        count, rules = sum(made_under[id] for id in changed), list(dict.fromkeys(chain(*changed.values())))
        if len(rules) > _RULES_NAMED:
            rules[_RULES_NAMED - 1 :] = [f"{len(rules) - _RULES_NAMED + 1} more"]
        return [
            f"{count:,} of the {made_under.total():,} annotations {'was' if count == 1 else 'were'} made before the "
            f"rubric changed its rules for {listed(rules)}. All are counted by version {latest.number}."
        ]

    def latest_report(self) -> AgreementReport | None:
        return self.project.reports.defer("evidence").filter(scope=self.key).first()


def scopes(project: Project) -> list[Scope]:
    return [
        Scope(project, BLIND, BLIND_WORK),
        *(Scope(project, f"round-{round.pk}", round.name, round) for round in Workload(project).rounds),
        Scope(project, ASSISTED, ASSISTED_WORK),
    ]


def scope_named(project: Project, name: str) -> Scope:
    """Finds a scope by its key, or by the name of its round."""
    for scope in scopes(project):
        if name == scope.key or (scope.round and name.casefold() == scope.title.casefold()):
            return scope
    raise InputError(f"This project has no round {quoted(name)}.")


def is_current(report: AgreementReport, project: Project) -> bool:
    if (report.data_version, report.scheme_id) != (project.data_version, project.scheme_version.pk):
        return False
    figures: Figures = report.figures
    # A report is also stale if an earlier version stored it, or if a measure has been installed since.
    return "rubric_changes" in figures and all(
        name in figures["layers"].get(layer.name, ())
        for layer in project.scheme.agreement_layers
        for name in measures_for(layer)
    )
