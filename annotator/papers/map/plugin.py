from annotator.actions.backup.inventory import Inventory
from annotator.extensions import JobKind, Plugin, Tab
from annotator.models import Project, Role


class MapPlugin(Plugin):
    jobs = {
        "mine": JobKind("Mapping the papers", "annotator.papers.map.mining:run_mining", queue="ml"),
        # Someone is waiting for these two, so they don't queue behind a training.
        "map-people": JobKind("Adding people's marks to the map", "annotator.papers.map.annotated_rows:run_update"),
        "map-search": JobKind("Searching by meaning", "annotator.papers.map.semantic_search:run_search"),
    }
    # MapState has ids inside its JSON, and is worked out again when the map is opened.
    tables = Inventory(carried=("mlbackend.MapRow", "mlbackend.MinedPaper"), left_behind=("mlbackend.MapState",))

    def tabs(self, project: Project) -> list[Tab]:
        return [Tab(100, Role.LEAD, "map", "Map")]


PLUGIN = MapPlugin()
