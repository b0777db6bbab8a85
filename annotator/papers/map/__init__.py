"""The map: every statement in a project's papers, with what is linked to it."""
