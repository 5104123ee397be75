"""The one exception that means "mend your input", which interfaces show without a traceback."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the mend."""
