"""The two ways in which work ends early without being a bug."""


class Refusal(ValueError):
    """Input that cannot be used. The message names the cause and the cure, and users read it."""


class Cancelled(Exception):
    """The user stopped the work."""
