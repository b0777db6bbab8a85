from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection

from annotator.actions.backup.installation import is_empty, restore
from annotator.corpus.errors import InputError
from annotator.management.archive_command import FileCommand, ask


class Command(FileCommand):
    help = "Fill a new installation from a backup, on SQLite or PostgreSQL, whichever the backup came from."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--replace", action="store_true", help="delete what the installation has; it asks first")
        parser.add_argument("--yes", action="store_true", help="don't ask")

    def run(self, name: str, options: dict[str, Any]) -> str:
        if options["replace"] and not options["yes"] and not is_empty():
            place = settings.HOME if settings.EMBEDDED_DATABASE else f"the database {connection.settings_dict['NAME']}"
            if ask(f"Every project and account in {place} will be lost. To go on, type replace:").strip() != "replace":
                raise InputError("Nothing was changed.")
        return "\n".join(restore(Path(name), self.work, replace=options["replace"]))
