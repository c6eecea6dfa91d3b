"""The errors that perdure raises. Each message names the cause and the next step."""


class PerdureError(Exception):
    """The base of every error that perdure raises."""


class DefinitionError(PerdureError):
    """A task, document or setting that cannot work."""


class InvalidValue(PerdureError):
    """A value that cannot be stored, or read as its type."""


class NotFound(PerdureError):
    """An id or name that is not in the store."""


class Refused(PerdureError):
    """A commit that breaks a rule. Nothing of it was stored."""


class RequestConflict(Refused):
    """A request id that is already used for something else."""


class ConversationBusy(Refused):
    """The conversation has a run, and the caller asked not to queue."""


class ConversationIdle(Refused):
    """The conversation has no run, and the caller asked not to start one."""


class VersionError(PerdureError):
    """Stored data, or the schema, has a version that this code cannot use."""


class CommitConflict(PerdureError):
    """A deadlock or a lock timeout. Nothing was stored, so the commit can be tried again."""


class CommitUnknown(PerdureError):
    """The connection was lost at COMMIT. Repeat the request id to learn what happened."""


class Unavailable(PerdureError):
    """The database cannot be reached."""
