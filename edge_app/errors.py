"""The one exception that users are meant to see."""


class SignTrackError(Exception):
    """Something the user can put right. The message names the cause, in one line."""
