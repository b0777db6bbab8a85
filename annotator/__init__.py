"""The annotation app: projects, people, contexts, annotations and agreement."""

from annotator import moved

moved.install()
