from annotator.extensions import JobKind, Plugin


class StuckPlugin(Plugin):
    jobs = {
        name: JobKind(name, f"tests.jobs.stuck:{name}")
        for name in ("silent_socket", "library_call", "out_of_memory", "process_id")
    }


PLUGIN = StuckPlugin()
