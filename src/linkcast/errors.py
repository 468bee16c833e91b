"""The error that users can cause."""


class LinkcastError(Exception):
    """A mistake in the input or the call. Its message names the cause and the fix."""
