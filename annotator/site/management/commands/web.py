import os
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from annotator.site import processes


class Command(BaseCommand):
    help = "Migrate the database, and run the web server alone. Workers are started with `worker`."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: this machine only)")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--processes", type=int, default=2, choices=range(1, 65), metavar="N", help="default: 2")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        bind = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        command = processes.web_server(bind, options["processes"], grace_seconds=8)
        os.execv(command[0], command)
