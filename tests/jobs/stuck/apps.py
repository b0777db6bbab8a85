from django.apps import AppConfig

from annotator.apps import JobKind, Plugs


class StuckConfig(AppConfig):
    name = "tests.jobs.stuck"
    plugs = Plugs(
        jobs={
            name: JobKind(name, f"tests.jobs.stuck:{name}")
            for name in ("silent_socket", "library_call", "out_of_memory", "process_id")
        }
    )
