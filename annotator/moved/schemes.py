from msgspec.structs import replace

from annotator.actions.schemes import add_version
from annotator.corpus.errors import InputError
from annotator.models import Project, SchemeVersion, User


def add_example(project: Project, name: str, example: str, author: User) -> SchemeVersion:
    """Add an example to the label or link type of this name."""
    scheme = project.scheme
    if name not in scheme.label and name not in scheme.link:
        raise InputError("The scheme has no such label or link.")
    labels = tuple(
        replace(one, examples=(*one.examples, example)) if one.name == name else one for one in scheme.labels
    )
    links = tuple(replace(one, examples=(*one.examples, example)) if one.name == name else one for one in scheme.links)
    return add_version(
        project, replace(scheme, labels=labels, links=links), author, f"An example of {name}, from adjudication"
    )
