"""What the people of the study have done, as they would remember it. The product's claims are checked against it."""

from dataclasses import dataclass, field

from tests.simulation.marks import breaks_a_rule


@dataclass
class Record:
    # The role of each member who has not left.
    roles: dict = field(default_factory=dict)
    # The rules of each version of the scheme, from the first on.
    versions: list = field(default_factory=lambda: [frozenset()])
    # Markup by context key and name. Practice on gold is not in `submitted`.
    drafts: dict = field(default_factory=dict)
    submitted: dict = field(default_factory=dict)
    # Markup by context key.
    gold: dict = field(default_factory=dict)
    # The split of each context key in the latest release.
    splits: dict = field(default_factory=dict)

    @property
    def rules(self):
        return self.versions[-1]

    def submissions(self, key):
        return [markup for (context, _), markup in self.submitted.items() if context == key]

    @property
    def marked(self):
        return {key for key, _ in self.submitted} | set(self.gold)

    @property
    def released(self):
        """Gold, or else a context's only annotation."""
        single = {key: markups[0] for key in self.marked if len(markups := self.submissions(key)) == 1}
        return single | self.gold

    def flagged(self, rules):
        return {
            key
            for key in self.marked
            if any(
                breaks_a_rule(one, rules) for one in ([self.gold[key]] if key in self.gold else self.submissions(key))
            )
        }
