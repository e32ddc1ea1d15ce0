"""Opening a zip, with the checks that zipfile leaves to its caller.

zipfile compares a member's checksum only once it has been read to its end. It never gives more bytes than the
member's `file_size`, though it may give fewer.
"""

import collections
import zipfile
from typing import IO

from kerasnet_core.files import PathLike

_ENCRYPTED = 1  # A bit of a member's flags.


def open_zip(file: PathLike | IO[bytes]) -> zipfile.ZipFile:
    """Given a path, the result owns the file. A stream stays the caller's, and every read moves its position."""
    archive = zipfile.ZipFile(file)
    members = archive.infolist()
    # zipfile would take the last of them, and other programs may show the first.
    if repeated := [name for name, count in collections.Counter(archive.namelist()).items() if count > 1]:
        raise ValueError(f"The zip holds {repeated[0]!r} more than once. Unpack it and zip it anew.")
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise ValueError("The zip has a password. Unpack it and zip it anew without one.")
    # Only for these two does zipfile bound the memory that one read takes.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("The zip is compressed in an unusual way. Zip it anew, stored or deflated.")
    return archive
