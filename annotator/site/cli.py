"""The `rubricator` command."""

import io
import os
import sys

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from annotator import disk
from annotator.site.auto_migrate import migrate
from annotator.site.home import is_read_only

_WITHOUT_DATABASE = {"help", "version", "check", "migrate", "makemigrations", "showmigrations", "spectacular"}
_SERVERS = {"serve", "web", "worker"}
# These commands don't migrate first, and need mlbackend's tables even while learning is off.
_WHOLE_DATABASE = {"backup", "restore"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.site.settings"
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Under an ASCII locale, printing the report would otherwise crash a command that has succeeded.
        sys.stdout.reconfigure(errors="backslashreplace")
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    asks_for_help = command.startswith("-") or not {"-h", "--help"}.isdisjoint(sys.argv)
    if command in _WHOLE_DATABASE:
        os.environ["RUBRICATOR_LEARNING"] = "on"
    try:
        if command not in _WITHOUT_DATABASE and not asks_for_help:
            _prepare(command)
        execute_from_command_line(["rubricator", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if disk.is_full_error(error):
            sys.exit(f"{disk.explain(error)} Make room, and try again.")
        raise


def _prepare(command: str) -> None:
    needs_home = settings.EMBEDDED_DATABASE or command in _SERVERS
    if command != "backup" and (needs_home or command == "restore") and is_read_only(settings.HOME):
        sys.exit(
            f"{settings.HOME} is read-only, and `{command}` must write there. Make it writable, or set "
            "RUBRICATOR_HOME to another folder. `rubricator backup` works as it is."
        )
    if needs_home and command not in _WHOLE_DATABASE:
        django.setup()
        migrate()
