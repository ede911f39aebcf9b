"""Making names and log text safe to show. All such text passes here before a report has it.

Every pattern here takes time in proportion to its text: a repeat is either bounded, or can start
only once in a run of the characters that it takes.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

MAX_TEXT_LENGTH = 300
REDACTED = "[redacted]"

# What is a secret wherever it stands, even in the name of a step.
_SECRET = re.compile(
    r"""
      v2(?:\\?/|%2[Ff])[0-9a-z]{5}-[0-9a-z]{5}-[0-9a-z]{15}          # an Arvados token
      (?:\\?/)?[^\s"'/]*
    | (?<![0-9a-z])(?=[a-z]+\d|\d+[a-z])(?![0-9a-f]{64}\b)[0-9a-z]{41,}  # its secret; no SHA-256
    | \+A[0-9a-f]{40}@[0-9a-f]+                                      # a Keep block signature
    | eyJ(?:(?!eyJ)[\w-]){8,}\.[\w-]+\.[\w-]*                        # an OpenID Connect token
    | (?:AKIA|ASIA)[0-9A-Z]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,}    # AWS's and Google's
    | (?:gh[pousr]_|hf_|npm_|\bsk[-_](?:live_)?)[0-9A-Za-z]{20,}     # other services' keys
    | (?:github_pat_|glpat-|xox[abprs]-|dckr_pat_|pypi-AgE|\bsk-(?:proj|ant)-)[\w-]{16,}
    | \bhv[sb]\.[0-9A-Za-z]{20}[\w-]*                                # Vault's
    | (?<=://)[^\s/:]{0,200}:(?!\d+/)[^\s/]{1,500}(?=@(?!sha256:))   # a URL's credentials
    | (?P<label>(?i:\bbearer\s+(?![a-z]{1,12}\b)|token\s+"
        |(?:token|secret|password)s?(?:(?:[_\d]|key|access|(?-i:[A-Z][a-z]))\w{0,40})?\\?["']?\s*
         (?:=\s*["']?|:\s*["']
           |:\s+(?![a-z]{1,12}[.,;)]?(?:\s|$))                       # "token: set it" is prose
           |:(?=[a-z\d]{12})(?=(?:[a-z]{0,40}\d){2}))))              # GET_TOKEN:ALIGN is a name
      [^\s"'&]+
    """,
    re.VERBOSE,
)
# Each of those has one of these, in lower case. Most names have none, and are spared the search.
_SECRET_HINT = re.compile(r"[\w-]{15}|://|eyj|bearer|token|secret|password")
# Control characters, line separators, bidirectional overrides, surrogates and non-characters.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)

# A program's output gets stricter treatment than a name, in which these would be mere words.
_PASSWORD = (
    r"(?:passw(?:or)?d|passphrase|secret(?!ome|ion|ed|ory)"
    r"|(?:api|access|account|private|license|secret|subscription)[-_]?key)"
)
_SECRET_NAME = (
    rf"(?:{_PASSWORD}|token(?!iz)|credential|signature"
    r"|(?<![a-z])(?:pass|pwd?|auth|sig|key)(?![a-z]))"
)
# The rest of such a name. The file that holds a secret is none itself.
_NAME_END = r"(?![\w-]{0,40}(?:file|path|dir|stdin)\b)[\w-]{0,40}"
# What parts two words of a command, as a shell or a list in Python or JSON shows it.
_GAP = r"""(?:\\?["']?,?[ \t]{1,40}|["'],)"""
_NEXT_WORD = rf"""{_GAP}\\?["']?"""
_VALUE = r"""(?P<secret>\\?"[^"\n]+"|'[^'\n]+'|\\?["']?[^\s"']+)"""
_SAME_COMMAND = r"[^|;&\n]{0,400}?"
_PROSE = (
    r"(?:No such|Permission denied|Is a|(?:not|is|was|must|cannot|can't|command|unbound|missing"
    r"|required|invalid|incorrect|expired|none|null|true|false|yes|no)(?![^\s.,;)\]]))"
)

# Each shape of a secret in output. The group `secret` is what is hidden.
# fmt: off
_SHAPES = (
    # Programs that take a password after a letter which means something else to others.
    rf"\b(?:mysql|mariadb|7z|unrar\b)[^\n]{{0,400}}?{_NEXT_WORD}-p(?!['\"],){_VALUE}",
    rf"\bsshpass(?:{_NEXT_WORD}-[ev])?{_NEXT_WORD}-p{_GAP}?{_VALUE}",
    rf"(?:\w(?<!ssh){_NEXT_WORD}login|\bmongo(?:sh|dump|restore|import|export)?)\b(?![.@-])"
    rf"{_SAME_COMMAND}(?<![\w-])-p(?:=|{_GAP})?{_VALUE}",
    rf"\bldap[a-z]{{3,6}}\b{_SAME_COMMAND}{_NEXT_WORD}-w{_GAP}{_VALUE}",
    rf"\bopenssl\b{_SAME_COMMAND}{_NEXT_WORD}-[kK]{_GAP}{_VALUE}",
    rf"(?<![\w-])-pass(?:in|out|word)?{_NEXT_WORD}pass:{_VALUE}",
    rf"\bredis-cli\b{_SAME_COMMAND}{_NEXT_WORD}-a{_GAP}{_VALUE}",
    rf"\b(?:unzip|zip|sqlcmd|bcp)\b{_SAME_COMMAND}{_NEXT_WORD}-P{_GAP}{_VALUE}",
    rf"\b(?:curl|lftp|smbclient)\b[^\n]{{0,400}}?{_NEXT_WORD}(?:-[a-zA-Z]{{0,6}}[uU]|--user)"
    rf"(?:=|{_GAP})?(?=[^\s:,%]{{1,200}}[:,%]\S){_VALUE}",
    # Programs that take one by its place, or from a pipe.
    rf"\b(?:wandb|vault){_NEXT_WORD}login{_NEXT_WORD}(?=[\w.-]{{20}}){_VALUE}",
    rf"\bmc{_NEXT_WORD}alias{_NEXT_WORD}set(?:{_NEXT_WORD}[^\s'\"]{{1,200}}){{3}}{_GAP}{_VALUE}",
    rf"\bhtpasswd{_NEXT_WORD}-\w{{0,4}}b\w{{0,4}}(?:{_NEXT_WORD}[^\s'\"]{{1,200}}){{2}}{_GAP}{_VALUE}",
    r"\b(?:sqlplus|sqlldr|expdp|impdp)\b[^\n/]{1,100}\w/(?P<secret>[^\s@/]{1,200})@",
    r"\b(?:echo|printf) (?:-n |\W?%s\S{0,3} )?(?P<secret>[^|\n]{1,200}) \|"
    rf"(?={_SAME_COMMAND}(?:password-stdin|passphrase-fd|with-token))",
    # A user with a password, unless it is a user with a group, a region or a remote path.
    rf"(?<![\w-])(?:-u|--(?:proxy-)?user)(?:=|{_GAP})"
    rf"(?=[^\s:]{{1,200}}:(?!/|[\d,-]{{1,40}}(?![^\s'\"]))\S){_VALUE}",
    # Passwords as Groovy's maps, XML, R and SQL write them, and Python's pair with a user.
    rf"(?:\[|, )(?=[a-z])(?i:\w{{0,40}}(?:{_PASSWORD}|token){_NAME_END}):(?!{_PROSE})"
    r"(?P<secret>[^\s:].{0,500}?)(?=, \w{1,80}:|\]|$)",
    rf"(?i:<[\w:.-]{{0,40}}(?:{_PASSWORD}|token){_NAME_END}>)(?P<secret>[^<\n]{{1,500}})</",
    rf"(?i:{_SECRET_NAME}{_NAME_END} ?<- ?|identified (?:with \w{{1,40}} )?by "
    rf"|\b(?:with|login|encrypted) password )(?=\\?['\"]){_VALUE}",
    rf"(?i:auth ?=? ?\()[^,()\n]{{1,100}}, ?(?=['\"]){_VALUE}",
    # Settings and options whose names look secret.
    r"(?i:authorization|cookie)\\?[\"']?[ \t]*:[ \t]*[\"']?(?i:(?:basic|bearer|token|oauth2?) +)?"
    rf"(?!{_PROSE}){_VALUE}",
    rf"(?i:{_SECRET_NAME}{_NAME_END})(?:\\?[\"']?[ \t]*=>?[ \t]*|\\?[\"'][ \t]*:[ \t]*(?!{_PROSE}))"
    r"""(?P<secret>\\?"[^"\n]+"|'[^'\n]+'|[^\s&]+)""",
    rf"(?i:(?<![/\w.-])[\w.-]{{0,40}}{_PASSWORD}{_NAME_END} ?:[ \t]+(?!{_PROSE})){_VALUE}",
    rf"(?i:(?<![/\w.-])(?:password|passwd|api[-_]?key):)(?!{_PROSE}){_VALUE}",
    rf"(?i:(?<![\w-])--?[\w.-]{{0,40}}{_SECRET_NAME}{_NAME_END}){_GAP}(?!['\"]?--)"
    rf"(?!{_PROSE}){_VALUE}",
    rf"(?i:\b(?:set|setenv|login{_GAP}\S{{1,100}}){_NEXT_WORD}[\w.:/-]{{0,80}}"
    rf"(?:{_PASSWORD}|token){_NAME_END}){_GAP}(?![=:]){_VALUE}",
    rf"(?<![\w-])-[a-z]{{0,7}}(?:store|key)pass{_GAP}{_VALUE}",
    # URLs: credentials, and webhooks, whose path is the secret.
    r"://(?P<secret>[^\s/]{1,500})@(?!sha256:)",
    r"://(?P<secret>[^\s/:@]{1,200}:(?!\d*/)[^\s@]{1,200})@(?!sha256:)",
    r"\w:(?P<secret>[^\s:]{1,200})@(?:tcp|unix)\(",
    r"://[\w.:-]{1,100}/t/(?P<secret>(?=[a-zA-Z-]{0,40}\d)[\w-]{24,100})/",  # a Conda channel's
    r"(?:hooks\.slack\.com/\w+/|\.com/(?:api/webhooks|webhook\w{0,2}|hooks/catch)/|hc-ping\.com/"
    r"|api\.telegram\.org/bot|://[\w.:-]{1,100}/(?:web)?hooks/(?=[\w-]{20}))(?P<secret>[^\s\"']+)",
    # A line of a private key, which no path or sequence of bases looks like.
    r"(?m)^(?=[^a-z\n]*[a-z])(?=[^A-Z\n]*[A-Z])(?=[^\d\n]*\d)(?P<secret>[A-Za-z0-9+/]{60,}={0,2})$",
)
# fmt: on
# Every shape has one of these, in lower case. Most lines have none, and are spared the search.
_HINT = (
    r"pass|pw|secret|token|key|auth|cookie|credential|sig|hook|://|hc-ping|telegram"
    r"|-[akpuw]|login|alias|identified|@|curl|lftp|smbclient|[a-z0-9+/]{60}"
)

# These hold no secret, and their values are parts of the paths that errors name.
_PLAIN_VARIABLES = frozenset({"HOME", "TMPDIR", "PATH", "PWD", "LANG", "LC_ALL", "SHELL", "TERM"})
_LEAST_SECRET_LENGTH, _LEAST_UNNAMED_SECRET_LENGTH = 4, 12
_GAP_MARK = " ... "


def redact(text: str) -> str:
    """One line of `text`, without credentials and without characters that steer a terminal."""
    if _SECRET_HINT.search(text.casefold()):
        text = _SECRET.sub(lambda found: f"{found['label'] or ''}{REDACTED}", text)
    if text.isprintable():
        return text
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
    # An argument may be a whole script, which has quotes of its own.
    for text in (" ".join(map(_quoted, command)), *(word for word in command if " " in word)):
        values += _secrets_in(text)
    lines = (line.strip() for value in values for line in value.splitlines())
    return list(dict.fromkeys(line for line in lines if len(line) >= _LEAST_SECRET_LENGTH))


def clean_output(line: str, secrets: Iterable[str], is_cut: bool = True) -> str:
    """A line that a program wrote, without `secrets` or anything that looks like one.

    A long line keeps both its ends, unless `is_cut` is false.
    """
    for secret in sorted(secrets, key=len, reverse=True):
        line = line.replace(secret, REDACTED)
    if re.search(_HINT, line.lower()):
        for shape in _shapes():
            line = shape.sub(_without_secret, line)
    if not is_cut:
        return "\n".join(map(redact, line.split("\n")))
    line = redact(line)
    if len(line) <= MAX_TEXT_LENGTH:
        return line
    kept = (MAX_TEXT_LENGTH - len(_GAP_MARK)) // 2
    return line[:kept] + _GAP_MARK + line[-kept:]


@cache
def _shapes() -> list[re.Pattern[str]]:
    return [re.compile(shape) for shape in _SHAPES]


def _without_secret(found: re.Match[str]) -> str:
    start, end = found.span("secret")
    return found.string[found.start() : start] + REDACTED + found.string[end : found.end()]


def _quoted(word: str) -> str:
    """An argument in quotes that it doesn't hold itself, so that a pattern takes all of it."""
    value = re.sub(r"^(?:-?[\w.-]+=|-p)", "", word)
    option = word.removesuffix(value)
    quote = '"' if "'" in value else "'"
    return f"{option}{quote}{value}{quote}" if re.search(r"""[\s"'&]""", value) else word


def _secrets_in(command_line: str) -> Iterator[str]:
    if not re.search(_HINT, command_line.lower()):
        return
    for shape in _shapes():
        for found in shape.finditer(command_line):
            secret = found["secret"].strip("\\\"'")
            yield secret
            yield re.split("[:,]", secret, maxsplit=1)[-1]  # a password without its user


def _is_harmless(name: str, value: str) -> bool:
    is_plain = len(value) < _LEAST_UNNAMED_SECRET_LENGTH or value.startswith("/")
    return is_plain and not re.search(_SECRET_NAME, name, re.IGNORECASE)
