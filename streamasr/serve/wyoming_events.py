"""Reads Wyoming's events. The wyoming package's own reader would take one of any size or shape."""

import asyncio
from typing import Annotated, Any

import msgspec
from wyoming.event import Event

from streamasr.errors import StreamasrError
from streamasr.serve import MAX_MESSAGE_BYTES

MAX_LINE_BYTES = 2**16

_Length = Annotated[int, msgspec.Meta(ge=0)] | None


class _Header(msgspec.Struct):
    type: str
    data: dict[str, Any] | None = None
    data_length: _Length = None
    payload_length: _Length = None


_decode_header = msgspec.json.Decoder(_Header).decode
_decode_data = msgspec.json.Decoder(dict[str, Any]).decode


async def read_event(reader: asyncio.StreamReader) -> Event | None:
    """None when the client has no more to send."""
    try:
        line = await reader.readline()
        if not line:
            return None
        header = _decode_header(line)
        data_length, payload_length = header.data_length or 0, header.payload_length or 0
        if max(data_length, payload_length) > MAX_MESSAGE_BYTES:
            raise StreamasrError(f"That event is too long. Send {MAX_MESSAGE_BYTES} bytes at most in each.")
        data = header.data or {}
        if data_length:
            data |= _decode_data(await reader.readexactly(data_length))
        return Event(header.type, data, await reader.readexactly(payload_length))
    except (msgspec.DecodeError, ValueError, RecursionError) as error:  # ValueError is for an endless line
        raise StreamasrError(
            "This is a Wyoming server. "
            f'Begin each event with a JSON line with "type", of up to {MAX_LINE_BYTES:,} bytes.'
        ) from error
