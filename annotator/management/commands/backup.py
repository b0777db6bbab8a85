from pathlib import Path
from typing import Any

from annotator.actions.backup.installation import back_up
from annotator.management.archive_command import FileCommand


class Command(FileCommand):
    help = "Write every project, account and stored file to one zip file. The server may keep running."

    def run(self, name: str, options: dict[str, Any]) -> str:
        return "\n".join(back_up(Path(name), self.work))
