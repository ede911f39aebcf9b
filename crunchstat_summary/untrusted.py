"""Making names and log text safe to show. All such text passes here on its way into the model."""

import re

MAX_TEXT_LENGTH = 300

_SECRET = re.compile(
    r"""
      v2(?:\\?/|%2[Ff])[0-9a-z]{5}-[0-9a-z]{5}-[0-9a-z]{15}          # an Arvados token
      (?:\\?/)?[^\s"'/]*
    | (?<![0-9a-z])(?=[a-z]+\d|\d+[a-z])(?![0-9a-f]{64}\b)[0-9a-z]{41,}  # its secret; no SHA-256
    | \+A[0-9a-f]{40}@[0-9a-f]+                                      # a Keep block signature
    | eyJ[\w-]{8,2000}\.[\w-]+\.[\w-]*                               # an OpenID Connect token
    | (?P<label>(?i:bearer\s+|(?:token|secret|password)\w{0,40}\\?["']?\s*[=:]\s*["']?|token\s+"))
      (?!(?<=:\ )[a-z]{1,12}[.,;]?(?:\s|$))                          # "token: set it" is prose
      [^\s"'&]+
    """,
    re.VERBOSE,
)
# Control characters, line separators, bidirectional overrides, surrogates and non-characters.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def redact(text: str) -> str:
    """One line of `text`, without credentials and without characters that steer a terminal."""
    text = _SECRET.sub(lambda found: f"{found['label'] or ''}[redacted]", text)
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def clean(text: str) -> str:
    """`text` redacted and cut to a length that suits a report."""
    text = redact(text[: 100 * MAX_TEXT_LENGTH])
    return text if len(text) <= MAX_TEXT_LENGTH else text[: MAX_TEXT_LENGTH - 3] + "..."
