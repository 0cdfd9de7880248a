"""An output folder: writing it, reading it, exporting it and reporting on it."""
