"""From a kit to a flight controller and back: a tune, its file, export and import."""
