"""Whisper models on the Hugging Face hub."""

import errno
from pathlib import Path

from streamasr.errors import StreamasrError

HUB_IDS = {size: f"openai/whisper-{size}" for size in ("tiny", "base", "small")}
REVISIONS = {
    HUB_IDS["tiny"]: "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    HUB_IDS["base"]: "e37978b90ca9030d5170a5c07aadb050351a65bb",
    HUB_IDS["small"]: "973afd24965f72e36ca33b3055d56a652f456b4d",
}
WEIGHTS = "model.safetensors"
_LONGEST_WAIT_SECONDS = 86_400
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.ENOTDIR)


def bound_hub_timeout() -> None:
    """People say "never" with a huge HF_HUB_ETAG_TIMEOUT, which overflows the hub client's poll()."""
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_SECONDS)


def download(hub_id: str, patterns: list[str], option: str) -> Path:
    """The folder with these files. `option` is the one that takes a folder instead."""
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.errors import RepositoryNotFoundError

    bound_hub_timeout()
    try:
        return Path(snapshot_download(hub_id, revision=REVISIONS.get(hub_id), allow_patterns=patterns))
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        if isinstance(error, RepositoryNotFoundError):
            advice = "Check its name, set HF_TOKEN if it is private"
        elif isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            advice = f"Set HF_HUB_CACHE to a writable folder with room, instead of {constants.HF_HUB_CACHE}"
        else:
            advice = "Connect to the network once"
        cause = str(error).partition("\n")[0]
        raise StreamasrError(
            f"Cannot download {hub_id} ({cause}). {advice}, or give {option} its folder."
        ) from error
