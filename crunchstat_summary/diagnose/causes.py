"""The usual causes of a failure, and how each shows in a program's output."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..model.container import CauseKind


class Cause(NamedTuple):
    """A cause of failure. A report gives its words, which are ours, apart from any quoted line."""

    kind: CauseKind
    words: str
    pattern: str = ""
    # Programs shrug off some errors and go on, so those count only near the end of the output.
    is_often_harmless: bool = False


KILL = Cause(
    "child_kill",
    "a process in it was killed",
    r"^Killed\s*$|\d+ Killed\b|: Killed\s*$|Signals\.SIGKILL|\bKilled: 9\b|\bsignal: killed\b"
    r"|(?i:(?:killed|terminated|died|exited|received|caught)\W+(?:\w+\W+){0,3}"
    r"(?:signal:? 9|SIGKILL)\b)"
    r"|(?i:exit(?:ed)?(?: with)?(?: non-zero)?(?: exit)? (?:code|status|value)\W+(?:137|-9)\b)"
    r"|Killed signal terminated|SIGKILL\(-9\)|BrokenProcessPool|OOMKilled|\boom[-_]kill",
)

# The first that matches is the cause, so those that bring on the others come first.
# fmt: off
CAUSES = (
    Cause("disk_full", "the disk was full", r"No space left on device|\bENOSPC\b|disk is full"),
    Cause("disk_full", "a disk quota was used up", r"(?i:disk quota exceeded)|\bEDQUOT\b"),
    Cause("heap", "the Java heap was full",
          r"OutOfMemoryError:? ?(?:Java heap space|GC overhead limit)"
          r"|(?:^|Exception in thread .* |Caused by: )java\.lang\.OutOfMemoryError$"),
    Cause("other", "the JVM hit a limit other than its heap", r"java\.lang\.OutOfMemoryError: "),
    Cause("other", "the GPU ran out of memory",
          r"(?i:(?:CUDA|HIP|GPU)\b.{0,30}out.of.memory)|CUDA_ERROR_OUT_OF_MEMORY"
          r"|OOM when allocating.*GPU|CUBLAS_STATUS_ALLOC_FAILED"),
    Cause("allocation", "an allocation of memory failed", "|".join([
        r"\bbad_alloc\b",                                                           # C++
        r"^[\w.]*MemoryError\b|Unable to allocate [\d.]+ [KMGTPE]iB",               # Python
        r"cannot allocate (?:vector|memory block) of size",                        # R
        r"vector memory (?:exhausted|limit)",
        r"fatal error: (?:runtime: )?out of memory|runtime: out of memory",         # Go
        r"memory allocation of \d+ bytes failed",                                   # Rust
        r"^Out of memory(?:!| during| in )",                                        # Perl
        r"insufficient memory for the Java Runtime|Could not reserve enough space",  # the JVM
        r"JavaScript heap out of memory|Allowed memory size of \d+ bytes|NoMemoryError",
        r"(?i:cannot allocate memory|memory exhausted)|\bENOMEM\b",                 # C
    ])),
    KILL,
    Cause("allocation", "an allocation of memory failed",
          r"(?i:(?:fail(?:ed)? to|could ?n[o']t|can ?not|can't|unable to) (?:re)?allocate\b.{0,40}"
          r"\b(?:memory|bytes|buffer)|\b(?:[mc]|re)alloc\b.{0,20}\bfailed|memory allocation "
          r"(?:failed|failure|error)|(?:^|[:\]] ?|\bran )out of memory\b)", True),
    Cause("keep", "Keep or its mount failed",
          r"Transport endpoint is not connected|Keep(?:Read|Write|Request)Error|arv-mount exited"
          r"|/keep/\S+.{0,40}Input/output error|Input/output error.{0,10}/keep/", True),
    Cause("missing_command", "a command was not found",
          r"command not found|: not found$|executable file not found|No module named"
          r"|error while loading shared libraries|there is no package called"
          r"|Can't locate \S+ in @INC|Unable to access jarfile"
          r"|Could not find or load main class", True),
    Cause("crash", "it crashed",
          r"Segmentation fault|\bSIG(?:SEGV|BUS|ILL|FPE)\b|Bus error|Illegal instruction"
          r"|Floating point exception|core dumped|double free or corruption", True),
    Cause("missing_file", "a file was not found",
          r"(?i:no such file or directory)|FileNotFound(?:Error|Exception)|NoSuchFileException"
          r"|(?i:\bfile\b.{0,200}\bdoes not exist)", True),
    Cause("bad_input", "an input is cut short or corrupt",
          r"(?i:unexpected end of (?:file|input|zlib|stream)|unexpected EOF(?! while)"
          r"|truncated file|file (?:is|may be) (?:probably )?truncated|premature end of"
          r"|not in gzip format"
          r"|not a gzipped file|invalid compressed data|crc(?:32)? (?:error|check failed|mismatch)"
          r"|invalid (?:BGZF|BAM|gzip)\b|ended before the end-of-stream)|EOFException", True),
)
# fmt: on

_NEAR_THE_END = 30  # lines, not counting those of stack traces
STACK_FRAME = re.compile(r"\s+(?:at \S+|File \"|\.\.\. \d+ more|[\^~]+$)|\s{4,}\S|\t")
_MERE_REMARK = re.compile(
    r"^.{0,60}\b(?:WARN(?:ING)?|[Ww]arning|INFO|DEBUG|[Nn]ote|[Hh]int|[Tt]ip)\b|\[W::|^\++ "
    r"|\b[Ii]f (?:you|it|this|the)\b|\b(?i:retrying|falling back|ignored|ignoring)\b"
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def find_cause(lines: Sequence[str], causes: Sequence[Cause] = CAUSES) -> tuple[Cause, int] | None:
    """The cause that some lines of output show, and the last line that shows it."""
    telling = [
        number
        for number, line in enumerate(lines)
        if not STACK_FRAME.match(line) and not _MERE_REMARK.search(line)
    ]
    for cause in causes:
        pattern = _compiled(cause.pattern)
        for number in reversed(telling[-_NEAR_THE_END:] if cause.is_often_harmless else telling):
            if pattern.search(lines[number]):
                return cause, number
    return None
