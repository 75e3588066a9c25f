"""Finding gains: the defaults, the search and the tuner."""
