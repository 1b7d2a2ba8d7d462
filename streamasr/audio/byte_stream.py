"""Looking ahead in a file that may be a pipe."""

import io
import select

READ_BYTES = 1 << 16


class ByteStream:
    """Unlike a buffered file, it holds no lock while it waits, so a stalled pipe cannot block the exit."""

    def __init__(self, file: io.RawIOBase) -> None:
        self._file = file
        self._ahead = bytearray()

    def peek(self, count: int, start: int = 0) -> bytes:
        """`count` bytes from `start` bytes ahead, which stay unread; fewer only at the end."""
        end = start + count
        while len(self._ahead) < end and (more := self._receive(end - len(self._ahead))):
            self._ahead += more
        return bytes(self._ahead[start:end])

    def read(self, limit: int = READ_BYTES) -> bytes:
        """Whatever has arrived, up to `limit` bytes; none only at the end."""
        data = bytes(self._ahead[:limit])
        del self._ahead[:limit]
        return data or self._receive(limit)

    def _receive(self, limit: int) -> bytes:
        while (data := self._file.read(limit)) is None:  # the parent process left the pipe non-blocking
            select.select([self._file], [], [])
        return data
