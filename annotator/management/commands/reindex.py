from typing import Any

from annotator.actions.search_index import reindex
from annotator.management.base import ProjectCommand


class Command(ProjectCommand):
    help = "Rebuild the table of spans and links that search reads."

    def run(self, name: str, options: dict[str, Any]) -> str:
        reindex(self.project(name))
        return "The search table is rebuilt."
