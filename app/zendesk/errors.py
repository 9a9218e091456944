"""What Zendesk's refusals mean for a job. Its own words are left out, as they may quote a ticket."""

from app.jobs.errors import Hold, Permanent, Transient


class Gone(Permanent):
    """Zendesk has no such thing, or no longer."""


class Rejected(Permanent):
    """Zendesk will never take this change: the ticket is closed, or has all the comments that it can hold."""


class Changed(Transient):
    """The ticket changed meanwhile. Read it again."""


class Forbidden(Hold):
    """We are signed in, but may not do this."""
