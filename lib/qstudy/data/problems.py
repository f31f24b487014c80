"""Gathers what is wrong with a data set, so that one run names it all."""

from collections.abc import Iterator
from contextlib import contextmanager

from qstudy.errors import QStudyError

MOST_SHOWN = 20


class Problems:
    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, message: str) -> None:
        self.messages.append(message)

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except QStudyError as error:
            self.add(str(error))

    def raise_any(self) -> None:
        if len(messages := self.messages) == 1:
            raise QStudyError(messages[0])
        if messages:
            lines = [f"{len(messages):,} things to mend:", *messages[:MOST_SHOWN]]
            if messages[MOST_SHOWN:]:
                lines.append(f"and {len(messages) - MOST_SHOWN:,} more")
            raise QStudyError("\n- ".join(lines))
