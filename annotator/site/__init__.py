"""Settings, routes and the processes that run the product."""
