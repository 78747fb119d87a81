"""The package's errors. A message names the cause, the place and the flag that mends it."""


class KrrError(Exception):
    """Something the user can mend; the base of all the package's errors."""


class OptionError(KrrError):
    """An option's value, or a combination of options, is not allowed."""


class DataError(KrrError):
    """The table cannot be read, or cannot be analysed as asked."""


class BundleError(KrrError):
    """A bundle or an output file cannot be read or written."""


class ResourceError(KrrError):
    """The work needs more memory than there is, or a cluster that cannot be reached."""
