"""The one exception that reports a problem which the user can mend."""


class MorphrayError(Exception):
    """Its message names the cause and, where there is one, the remedy; commands print it and exit."""
