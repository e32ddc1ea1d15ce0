"""What can go wrong between an address and the cache."""

__all__ = ["DownloadError"]


class DownloadError(OSError, ValueError):
    """A file could not be fetched, verified, stored or unpacked.

    It is also a ValueError, because that is what scripts written for Keras catch when a hash is wrong.
    """


class Fault(Exception):
    """A cause alone. It reaches the user as a DownloadError, which adds the address and the way out."""


class PassingFault(Fault):
    """A fault that another attempt may not meet; `delay` is how many seconds the server asked us to wait."""

    def __init__(self, cause: str, delay: float = 0) -> None:
        super().__init__(cause)
        self.delay = delay


class WrongContent(Fault):
    """The bytes are not those of the wanted file, so they must not stay in the cache."""
