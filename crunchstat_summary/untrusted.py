"""Making names and log text safe to show. All such text passes here before a report has it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

MAX_TEXT_LENGTH = 300

_SECRET = re.compile(
    r"""
      v2(?:\\?/|%2[Ff])[0-9a-z]{5}-[0-9a-z]{5}-[0-9a-z]{15}          # an Arvados token
      (?:\\?/)?[^\s"'/]*
    | (?<![0-9a-z])(?=[a-z]+\d|\d+[a-z])(?![0-9a-f]{64}\b)[0-9a-z]{41,}  # its secret; no SHA-256
    | \+A[0-9a-f]{40}@[0-9a-f]+                                      # a Keep block signature
    | eyJ[\w-]{8,2000}\.[\w-]+\.[\w-]*                               # an OpenID Connect token
    | (?<=://)[^\s/@:]{0,200}:[^\s/]{1,500}(?=@)                     # a URL's credentials
    | (?P<label>(?i:bearer\s+|token\s+"
        |(?:token|secret|password)s?(?-i:(?![a-z]))\w{0,40}\\?["']?\s*[=:]\s*["']?))
      (?!(?<=:\ )[a-z]{1,12}[.,;]?(?:\s|$))                          # "token: set it" is prose
      [^\s"'&]+
    """,
    re.VERBOSE,
)
# A program's output gets stricter treatment than a name, in which these would be mere words.
_SECRET_NAME = (
    r"(?:token(?!iz)|secret|passw(?:or)?d|passphrase|credential|signature"
    r"|(?:api|access|private|license)[-_]?key|(?<![a-z])(?:pass|pwd?|auth|sig|key)(?![a-z]))"
)
_SECRET_OPTION = re.compile(rf"(?i)--?[\w.-]*{_SECRET_NAME}[\w-]*")
_SECRET_IN_OUTPUT = rf"""(?xi)
      (?P<label>(?:authorization|cookie)["']?\s*:\s*
        | {_SECRET_NAME}[\w-]{{0,40}}\\?["']?(?:\s*=\s*|["']\s*:\s*)
        | (?:api[-_]?key|passwd|passphrase)\s*:\s*
        | --[\w-]{{0,40}}{_SECRET_NAME}[\w-]{{0,40}}["']?,?\s+
        | (?:\s-u|--user)\s+(?=\S+:))
      (?:basic\s+|bearer\s+)?(?:"[^"]*"|'[^']*'|[^\s&]+)
    | (?<=://)[^\s/@]{{1,500}}(?=@)
    | (?-i:\b(?:AKIA|ASIA)[0-9A-Z]{{16}}\b
        | \b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|hf_)[\w-]{{16,}})
    | ^[a-z0-9+/]{{60,}}={{0,2}}$                                       # a line of a private key
"""
# These hold no secret, and their values are parts of the paths that errors name.
_PLAIN_VARIABLES = frozenset({"HOME", "TMPDIR", "PATH", "PWD", "LANG", "LC_ALL", "SHELL", "TERM"})
_LEAST_SECRET_LENGTH, _LEAST_UNNAMED_SECRET_LENGTH = 4, 12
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


def secrets_of(
    command: Sequence[str], environment: Mapping[str, str], is_personal: bool = False
) -> list[str]:
    """The values of a container's environment, and those of its arguments that look secret.

    A person's own environment is mostly words and paths, which errors need to stay readable.
    """
    values = [
        value
        for name, value in environment.items()
        if name not in _PLAIN_VARIABLES and not (is_personal and _is_harmless(name, value))
    ]
    words = [word.strip("\"'") for part in command for word in re.split(r"[\s=]+", part)]
    for arguments in (command, words):
        values += [value for name, value in pairwise(arguments) if _SECRET_OPTION.fullmatch(name)]
    lines = (line.strip() for value in values for line in value.splitlines())
    return [line for line in lines if len(line) >= _LEAST_SECRET_LENGTH]


def _is_harmless(name: str, value: str) -> bool:
    is_plain = len(value) < _LEAST_UNNAMED_SECRET_LENGTH or value.startswith("/")
    return is_plain and not _SECRET_OPTION.fullmatch(f"--{name}")


def clean_output(line: str, secrets: Iterable[str], is_cut: bool = True) -> str:
    """A line that a program wrote, without `secrets` or anything that looks like one."""
    for secret in sorted(secrets, key=len, reverse=True):
        line = line.replace(secret, "[redacted]")
    line = re.sub(_SECRET_IN_OUTPUT, lambda found: f"{found['label'] or ''}[redacted]", line)
    return clean(line) if is_cut else "\n".join(map(redact, line.split("\n")))
