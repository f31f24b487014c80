"""From the bytes of a user's text file to its text."""

import charset_normalizer

from qstudy.errors import QStudyError


def decode(content: bytes) -> str:
    """UTF-8, UTF-16 with a byte-order mark, or Windows-1252. The mark is dropped.

    >>> decode("25 °C".encode("cp1252")), decode("25 °C".encode("utf-8-sig"))
    ('25 °C', '25 °C')
    """
    # The library's sampling is turned off: it judges prose, and finds tables of symbols garbled.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise QStudyError("expected text in UTF-8, UTF-16 or Windows-1252")
    return str(match)
