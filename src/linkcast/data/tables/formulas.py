"""Escaping against CSV injection: text that a spreadsheet would run gets an apostrophe."""

import re

# Text that already starts with apostrophes gets one more, so that the two functions are inverses.
# So does text that would pass for a comment line.
_RISKY = re.compile(r"'*([=+\-@]|[#%]([\s#%]|$))")
_SIGNED_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?")


def escaped(text: str) -> str:
    risky = _RISKY.match(text.lstrip()) and not _SIGNED_NUMBER.fullmatch(text)
    return "'" + text.lstrip() if risky else text


def unescaped(cell: object) -> str:
    text = str(cell).strip()
    if text.startswith('="') and text.endswith('"'):  # How exports keep the zeros of 007.
        return text[2:-1]
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text
