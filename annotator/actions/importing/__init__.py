"""Files into a project. `pipeline` is the way in."""
