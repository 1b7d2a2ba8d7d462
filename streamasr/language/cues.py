"""The words of a subtitle file."""

import html
import re

_CUE_TIMES = re.compile(r"^(?:.+\n)?[ \t]*[0-9]+:[0-9:]+[.,][0-9]{1,3}[ \t]*-->.*", re.MULTILINE)
_VTT_BLOCK = re.compile(r"(?:\AWEBVTT|(?<=\n\n)(?:NOTE|STYLE|REGION))\b.*(?:\n(?!.*-->).+)*")
_TAG = re.compile(r"<[^<>\n]*>|\{\\[^{}\n]*\}")


def without_cue_layout(text: str) -> str:
    """The words of SRT or WebVTT, on the lines where they were. Any other text stays as it is."""

    def blank(match: re.Match[str]) -> str:
        return "\n" * match[0].count("\n")

    if "-->" not in text or not _CUE_TIMES.search(text):
        return text
    return html.unescape(_TAG.sub("", _CUE_TIMES.sub(blank, _VTT_BLOCK.sub(blank, text))))
