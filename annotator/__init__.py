"""The annotation app: projects, people, contexts, annotations and agreement."""
