"""A graphone is a letter with no phone, one or two.

It is numbered as three digits in base `BASE`: the letter, the first phone and the second, where 0 is none.
"""

import numpy as np

LETTERS = "'abcdefghijklmnopqrstuvwxyz"
PHONES = (
    *("", "AA", "AE", "AH", "AO", "AW", "AY", "B", "CH", "D", "DH", "EH", "ER", "EY", "F", "G", "HH"),
    *("IH", "IY", "JH", "K", "L", "M", "N", "NG", "OW", "OY", "P", "R", "S", "SH", "T", "TH", "UH"),
    *("UW", "V", "W", "Y", "Z", "ZH"),
)
BASE = len(PHONES)


def graphone_letters(graphones: np.ndarray) -> np.ndarray:
    """Each graphone's place in `LETTERS`."""
    return graphones // BASE**2


def graphone_phones(graphone: int) -> tuple[str, ...]:
    return tuple(PHONES[phone] for phone in divmod(graphone % BASE**2, BASE) if phone)
