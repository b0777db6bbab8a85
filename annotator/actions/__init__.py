"""Every write, as a named function. Pages, the API and commands all call these."""
