"""Every write about models, as a named function, and the jobs that train, score and suggest."""
