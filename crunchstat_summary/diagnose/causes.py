"""The causes of a failure, and how programs phrase each.

A pattern is matched against one line in lower case. The first row that matches is the cause, so a
narrow phrase stands above a wide one that it contains.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..model.outcomes import CauseKind, Outcome


class Cause(NamedTuple):
    """A cause of failure. A report gives its words, which are ours, apart from any quoted line."""

    kind: CauseKind | None
    words: str
    pattern: str = ""
    option: str | None = None  # that sets the program's own limit, for the kind `heap`
    outcome: Outcome | None = None  # that a scheduler's verdict means


def any_of(*phrases: str) -> str:
    """A pattern that matches any of these."""
    return "|".join(phrases)


_FAILED_TO = r"(?:fail(?:ed|s|ure)? (?:attempt )?to|could ?n[o']t|can ?not|can't|unable to)"
_OPTION = r"(?:option|argument|flag|parameter|switch|(?:sub-?)?command|preset|choice|arg)s?\b"
_FORMAT = (
    r"(?<![.\w])(?:fast[aq]|[bs]am|cram|[bv]cf|bgzf|g[tf]f3?|bed|[ct]sv|json|xml|yaml|hdf5|netcdf)"
)
_DATA = (
    rf"(?:{_FORMAT}|gzip|bzip2|zip|tar|png|jpeg|pdf|image|utf-?8"
    r"|input|header|records?|sequences?|alignments?|archive|database|file)"
)
_BAD = (
    r"(?:invalid|bad|wrong|illegal|incorrect|improper|unknown|unrecogni[sz]ed|unsupported"
    r"|unexpected)"
)

# fmt: off
KILL = Cause("child_kill", "a process in it was killed", any_of(
    r"^killed\s*$|\d killed\b|[:\]] killed\s*$|signals\.sigkill|\bkilled: 9\b|\bsignal: killed\b",
    r"(?:killed|terminated|died|exited|received|caught)\W+(?:\w+\W+){0,3}(?:signal:? 9|sigkill)\b",
    r"(?:exit(?:ed)?|return(?:ed)?|err(?:or)?|with)(?: code| status| value|code)\W+(?:137|-9)\b",
    r"\] error 137$|killed signal terminated|sigkill\(-9\)|brokenprocesspool|\boom[-_]kill",
))
# A program aborts on purpose, and has often just said why.
ABORT = Cause("crash", "it crashed", r"core dumped|[\d\]] aborted\b|^aborted$|\bsigabrt\b")
USAGE = Cause("bad_option", "it refused its arguments")  # it printed its help, and no known reason

CAUSES = (
    Cause("shared_memory", "its shared memory (/dev/shm) was full", any_of(
        r"(?:out of|insufficient|not enough) shared memory|unable to write to file </torch_",
        r"(?:/dev/shm|shared memory|\bshm\b).{0,200}(?:no space left|not enough|too small)",
        r"no space left.{0,40}(?:/dev/shm|'/psm_)",
    )),
    Cause("gpu_memory", "the GPU ran out of memory", any_of(
        r"\b(?:cuda|hip|gpu|mps)(?:\b|_).{0,50}out.of.(?:device )?memory|out of (?:gpu|device) mem",
        r"oom when allocating.{0,300}gpu|cu(?:blas|dnn)_status_alloc_failed|cudaerrormemoryalloc",
        r"resource_exhausted: out of memory|cuda\.memory\.outofmemory|cudamalloc.{0,20}failed",
    )),
    Cause("disk_full", "a disk quota was used up", r"dis[kc] quota exceeded|\bedquot\b"),
    Cause("disk_full", "the disk was full", any_of(
        r"no space left|\benospc\b|(?:disk|device|file ?system) (?:is )?full"
        r"|storage ?(?:exhausted|full)",
        r"(?:not enough|insufficient|out of) (?:free )?(?:disk|storage|scratch)\b|errno\W{1,3}28\b",
    )),
    Cause("open_files", "it had too many files open", r"too many open files|\be[mn]file\b"),
    Cause("threads", "it could not start another thread or process", any_of(
        rf"{_FAILED_TO} (?:create|start|spawn|launch) (?:\w+ ){{0,3}}threads?\b|{_FAILED_TO} fork",
        r"pthread_create\b.{0,30}(?:fail|error|unavailable|is 11)|thread creation failed",
        r"(?:fork|thread|spawn|system_error).{0,80}resource temporarily unavailable",
        r"(?:what\(\): +|blockingioerror: \[errno 11\] )resource temporarily unavailable",
    )),
    Cause("heap", "the Java heap was full", any_of(
        r"outofmemoryerror\W{0,3}(?:\(java\): )?(?:java heap space|gc overhead limit)",
        r"java\.lang\.outofmemoryerror$",
    ), "-Xmx"),
    Cause("other", "the JVM hit a limit other than its heap", r"java\.lang\.outofmemoryerror: "),
    Cause("heap", "Node's heap was full", r"javascript heap out of memory|js heap out of memory",
          "--max-old-space-size"),
    Cause("heap", "STAR's buffer for sorting was too small",
          r"not enough memory for bam sorting|at least --limitbamsortram", "--limitBAMsortRAM"),
    Cause("heap", "STAR's limit for building an index was too small",
          r"limitgenomegenerateram\W{0,2}\d* ?is too small", "--limitGenomeGenerateRAM"),
    Cause("heap", "it hit PHP's limit on memory", r"allowed memory size of \d+", "memory_limit"),
    Cause("heap", "it hit R's limit on memory", r"vector memory (?:exhausted|limit)",
          "R_MAX_VSIZE"),
    Cause("heap", "it hit the future package's limit", r"exceeds.{0,80}future\.globals\.maxsize",
          "future.globals.maxSize"),
    Cause("heap", "it hit xz's limit on memory", r"memory usage limit (?:is too low|reached)",
          "--memlimit"),
    Cause("allocation", "an allocation of memory failed", any_of(
        r"\bbad_alloc\b|(?<!onoutof)memory_?error\b|out.of.memory|(?<!on)outofmemory|\benomem\b"
        r"|memory exhausted",
        rf"{_FAILED_TO} (?:re-?|[mc])?alloc(?:ate)?\b"
        r"(?! (?:resources|a? ?(?:port|tty|pseudo|node)))",
        rf"{_FAILED_TO} (?:reserve|m?map|grow|obtain|get) .{{0,30}}(?:memory|space for|bytes)",
        r"(?:not enough|insufficient|\bno more) (?:free |available )?(?:memory|ram)\b",
        r"(?:\b|_)x?(?:[mc]|re)alloc\b.{0,40}fail|(?<!job )\balloc(?:ation)?\b.{0,40}\bfailed",
        r"memory allocation (?:error|problem|failure)|error (?:in )?allocating"
        r"|failed (?:memory )?alloc",
        r"\bmemory (?:\w+ )?is (?:insufficient|not enough)",
    )),
    KILL,
    Cause("time_limit", "it ran past a time limit of its own", any_of(
        r"(?:cpu )?time limit (?:exceeded|reached)|reached (?:elapsed|cpu) time limit|\bsigxcpu\b",
        r"timeoutexpired: |^timeout: sending signal|maximum execution time of",
    )),
    Cause("keep", "Keep or its mount failed", any_of(
        r"keep(?:read|write|request)error|arv-mount exited",
        r"/keep/.{0,300}(?:input/output error|transport endpoint is not connected)",
        r"(?:input/output error|transport endpoint is not connected).{0,10}/keep/",
    )),
    Cause("wrong_processor", "it was built for another kind of processor", any_of(
        r"illegal (?:hardware )?instruction|\bsigill\b|caught illegal operation",
        r"^(?!.*\bopen\b).*exec format error",
        r"cannot execute binary file|wrong elf class|cpu isa level is lower|signal:? 4\b",
        r"(?:cpu|processor|machine) (?:does ?n[o']t support|lacks)|no kernel image is available",
        r"compiled to use \w+ instructions|requires? (?:a cpu with )?(?:avx|sse)",
        r"platform \W?linux/\S+ (?:is |does )?not (?:supported|match the specified)",
    )),
    Cause("image", "its container image could not be had", any_of(
        r"pull access denied|manifest (?:for \S+ not found|unknown)|no matching manifest",
        rf"(?:{_FAILED_TO}|error) (?:pull|fetch|mak|build|load)\w* (?:\w+ )?(?:container )?"
        r"(?:image (?:from|to|config|\S+[:/])|singularity image|docker image)|pull rate limit",
        r"(?:errimagepull|imagepullbackoff|cannotpullcontainer)|no such image"
        r"|invalid reference format",
        r"while making image|could not open image \S+\.(?:sif|s?img)"
        r"|failed to get checksum for docker",
        r"error response from daemon: (?:get|head) \"?http|initializing source docker://",
        r"^docker: (?:unexpected eof|failed to register layer)",
    )),
    Cause("network", "a connection failed", any_of(
        r"connection (?:refused|reset|timed out|aborted|closed by)|no route to host"
        r"|network is (?:un|d)",
        r"name or service not known|name resolution|unknownhost|getaddrinfo|no such host\b",
        rf"{_FAILED_TO} (?:connect|resolve (?:host|proxy)|establish (?:\w+ ){{0,3}}connection"
        r"|contact|reach)\b",
        r"\be(?:conn(?:refused|reset)|timedout|hostunreach|ai_again)\b|max retries exceeded",
        r"(?:connect(?:ion\w{0,8}?)?|socket(?:timeout)?|ssl|proxy|gai)(?:error|exception)\b"
        r"|remotedisconnected",
        r"(?:read|operation|request|handshake|i/o) time(?:d )?out"
        r"|certificate (?:verif|problem|has exp)",
        r"service unavailable|bad gateway|gateway time-?out|too many requests"
        r"|empty reply from server",
        r"(?:http|returned error|status code)\D{0,20}\b(?:50[0234]|429)\b"
        r"|^curl: \((?:[67]|18|28|35|5[26])\)",
        r"connection to \S+ (?:\S+ ){0,5}failed|transport endpoint is not connected",
    )),
    Cause("permission", "it was denied access", any_of(
        r"permission ?(?:denied|error)|operation not permitted"
        r"|read-?only (?:file ?system|database)",
        r"access ?(?:is )?denied|\be(?:acces|perm|rofs)\b|not (?:writ|read)e?able\b(?! or)",
        r"(?:no|insufficient|not have) (?:\w+ )?permissions?\b"
        r"|\b40[13]\b.{0,20}(?:forbidden|unauth)",
        r"returned error: 40[13]|authentication fail",
    )),
    Cause("missing_command", "a command or library was not found", any_of(
        r"command not found|: \d+: (?:exec: )?\S+: not found$|exec: \S+ not found|no module named",
        r"executable (?:file )?not found|not (?:found )?[io]n (?:your |the )?\$?path\b"
        r"|bad interpreter",
        r"error while loading shared libraries|cannot open shared object|required file not found",
        r"\b(?:env|xargs|nohup|nice|timeout|time|execve\(\)): .{1,80}: no such file"
        r"|cannot run program|spawn(?:sync)? \S+ enoent|can't exec ",
        r"(?:not found|not available|is required).{0,80}\binstall\b",
        r"failed to (?:run|execute) (?:command|process).{0,200}no such file",
        r"no package called|can't locate \S+ in @inc|cannot load such file"
        r"|cannot find (?:module|package)",
        r"unable to access jarfile|could not find or load main class|noclassdeffound|classnotfound",
        r"\b(?:module|package|library|program|executable) \S+ (?:was |is )?not (?:found|installed)",
        r"version \S+ not found \(required by|undefined symbol|^importerror: |unsatisfiedlinkerror",
        r"load\W{1,3}lib\S+\.so\b|^make\S*: [\w.+-]+: no such file|unsupportedclassversion"
        r"|execvp\b.{0,80}no such file",
    )),
    Cause("crash", "it crashed", any_of(
        r"invalid memory address|segmentation (?:fault|violation)|caught segfault"
        r"|\bsig(?:segv|bus|fpe)\b|bus error",
        r"floating.point exception(?!s)|double free|stack smashing|buffer overflow detected",
        r"(?:free|malloc|realloc|munmap_chunk)\(\): |corrupted (?:size|double-linked)"
        r"|addresssanitizer",
        r"(?:signal|code|status|value):? (?:-11|139)\b|signal:? 11\b"
        r"|: assertion .{1,300} failed\.$",
    )),
    Cause("bad_option", "it was given an option that it doesn't take", any_of(
        rf"(?:{_BAD}|no such|ambiguous|undefined|extra|too (?:many|few)) (?:[\w-]+ )?{_OPTION}"
        r"(?<!: invalid argument)(?<!\] invalid argument)(?<!\(invalid argument)",
        rf"\b{_OPTION}.{{0,60}}(?:requires an?"
        r"|(?:is|are) (?:required|missing|mandatory|invalid|unknown)"
        r"|not (?:recogni[sz]ed|defined|valid|allowed|supported|understood)|must be"
        r"|does not exist$)",
        rf"(?:missing|required|requires an?|needs an?) (?:required |mandatory )?{_OPTION}",
        rf"not an? (?:valid|recogni[sz]ed|known) {_OPTION}"
        r"|error: argument [-\w]+(?:/[-\w]+)*: (?!can)",
        rf"{_BAD} (?:\w+ ){{0,3}}(?:for|of|to) (?:the )?(?:{_OPTION}|word|['\"]?--?[a-z])",
        rf"{_BAD}.{{0,40}}[\s'\"\u2018`]--?[a-z]"
        r"|^(?=.{0,80}?[\s'\"]--?[a-z][\w-]*\b.{0,30}(?:must|"
        r"requires|is required|cannot be|invalid))|mutually exclusive|missing (?:file )?operand",
        r"(?:must|need to|please) (?:specify|provide|supply)\b"
        r"|must be (?:specified|provided|given|supplied)",
        rf"(?:error|{_FAILED_TO}) pars\w+ (?:the )?(?:command.line|{_OPTION})|unknown value for",
    )),
    Cause("missing_file", "a file was not found", any_of(
        r"no such file|file ?not ?found|templatenotfound|nosuch(?:file|key|bucket)|\benoent\b"
        r"|non-?exist[ae]nt",
        r"(?:file|director|folder|path|index|database|input|reference|[\w*]/\w|\w\.[a-z]\w{0,5}\b"
        r"(?!: ?(?:line )?\d))"
        r".{0,200}(?:does ?n[o']t (?:seem to |appear to )?exist"
        r"|(?<!header )(?<!ture )(?:not|n't be|not be) found(?! in))",
        rf"{_FAILED_TO} (?:find|locate|retrieve|load) (?:\S+ ){{0,3}}"
        r"(?:files?|index|(?<!zipfile )director|database)"
        r"(?! entry)",
        r"(?:\bno|missing|not contain) (?:[\w-]+ ){0,3}(?:files?|index)\b"
        r"(?! (?:entry|format|type|meta|header))",
        rf"{_FAILED_TO} (?:find|locate) \W?[\w/.-]+\.[a-z]\w{{0,5}}\W*$",
        r"no rule to make target|\b404\b.{0,20}not found|returned error: 404"
        r"|(?:file|index) is (?:missing(?! \w+ \w)|not accessible)",
    )),
    Cause("bad_input", "an input is cut short or corrupt", any_of(
        r"(?:unexpected|premature|early) (?:end\b(?!.of.(?:string|line))"
        r"|eof\b(?! while (?:look|pars)))|\btruncated\b|corrupt",
        r"end(?:ed|s) (?:before|prematurely|unexpectedly)|eof(?:exception|error)|unexpectedeof"
        r"|\bdamaged\b",
        r"(?:crc(?:32)?|checksum|md5).{0,20}(?:error|fail|mismatch|not match)"
        r"|invalid compressed data",
    )),
    Cause("bad_input", "an input is not as it expects", any_of(
        r"not (?:(?:in|an?|valid|look like|(?:appear|seem) to be|known|recogni[sz]ed as) )+"
        rf"(?:\w+ )?"
        rf"(?:{_DATA}|format)(?:ped)?\b(?! (?:with|for|to)\b)|not {_FORMAT}\b|as (?:an )?archive"
        r"|short read of|(?:determin|detect|work out)\w* (?:the )?file type"
        rf"|cannot identify {_DATA}",
        r"(?:header|signature|magic \w+) not found|exec format error",  # htslib's for a bad format
        rf"{_BAD} (?!output)(?:[\w-]+ ){{0,3}}(?:{_DATA}|format|magic|characters?|byte|line|data"
        r"|cigar|frame"
        r"|quality)\b",
        rf"{_BAD} (?:integer|real|numeric|number of (?:characters|fields|columns))",
        r"mal-?formed|ill-formed|not well-formed"
        rf"|(?:error|{_FAILED_TO}) (?:while )?(?:pars|tokeniz|decod)",
        r"(?:pars(?:e|er|ing)|format|decode|scanner|unpickling|emptydata|badzipfile)[ _]?"
        r"(?:error|exception)",
        r"\b(?:un|not (?:\w+[- ])?)sorted|out.of.order|\bmismatch(?!es|.(?:pen|rate|score))"
        r"|incompatible contigs|inconsistent",
        r"(?:different|differing|unequal|not (?:\w+ )?the same) (?:\w+ )?"
        r"(?:names|length|number|size)",
        r"(?:length|number)s? .{0,60}(?:differ|n[o']t (?:match|equal))|format (?:is )?not recogni",
        r"expected \d+ (?:field|column)|did not have \d+ elements"
        r"|too (?:few|many) (?:fields|columns)",
        rf"{_DATA}\b.{{0,60}} is empty|empty {_DATA}"
        r"|\bno (?:valid )?(?:sequences|reads|records|lines)\b",
        r"(?:contig|chromosome|sequence|sample)\b.{0,80}(?:not (?:found|present|defined)|missing)",
        r"index entry|not defined in the \w* ?header|duplicate (?:\w+ )?(?:name|id|sequence|entry)",
    )),
    ABORT,
)

# What an error is about, where no row above names it. These are asked only of the error that ended
# the program, and not of a fault in its own code.
SUBJECTS = (
    Cause("disk_full", "a write was cut short, as on a full disk",
          r"wrote only \d+ of|\d requested and \d+ written|short write"),
    Cause("missing_file", "a file could not be opened",
          r"^(?!.*(?:output|writ|url|connection|display|device|temp)).*"
          rf"(?:{_FAILED_TO}|error|failed|trying to)"
          r" (?:be )?(?:open|access\b|stat\b|read (?:the )?(?:\w+ )?file)(?!.*\S: \w+ \w)"),
    Cause("missing_file", "a file was not found",
          r"^(?!.*(?:relation|table|column|key|object|role|function|user)).*does ?n[o']t exist"),
    Cause("bad_option", "it refused its arguments",
          r"(?:^|[\s'\"\u2018`(])(?:--[a-z][\w-]+"
          r"|-[a-z]\b(?=.{0,40}(?:must|should|need|requir|only)))"
          r"|\b(?:option|parameter|command.line(?! code|\)))s?\b"),
    Cause("bad_input", "an input is not as it expects",
          rf"^(?!.*(?:output|writ)).*\b(?:{_FORMAT}|reads|read \S+ has|seq(?:uence|_id)s?|columns"
          r"|contigs?|chromosomes?|genotypes?|records?|delimit\w+|header|indices"
          r"|line #?\d+ (?:of|in))\b(?![.-]\w)"),
    Cause("bad_option", "it refused its arguments",
          r"(?:^|: )(?:invalid|unknown|unrecogni[sz]ed|unsupported)(?! error| exception| argument)"
          r"(?! syntax$)"
          r"(?: [a-z]+){1,2}(?::? \S+)?$"
          r"|is not a valid \w+\W*$"),
)
# fmt: on


def cause_of(line: str, causes: Sequence[Cause] = CAUSES) -> Cause | None:
    """The cause that one line of output names, if it names one."""
    lower = line.strip().lower()
    return next((cause for cause in causes if _compiled(cause.pattern).search(lower)), None)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
