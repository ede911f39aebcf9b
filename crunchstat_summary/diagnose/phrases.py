"""How programs phrase what is not an error's reason: remarks, stack frames, sign-offs and so on.

A pattern takes a line in lower case, unless its comment says otherwise.
"""

import re


def _any(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases))


# fmt: off
# The time and the like that a logger puts first.
STAMP = re.compile(r"^(?:\[?(?:\w{3} ){0,2}\d[\d/:.,+tz -]{6,40}(?:[a-z]{3} \d{4})?\]?[\s:|.-]*)")

# Words of trouble, and weaker ones that an ordinary line may have too.
TROUBLE = _any(
    r"(?:error|exception)\b(?![-_./]\w| (?:rate|model|correct|prob|profile))"
    r"(?<!\b0 error)(?<!no error)(?<!onoutofmemoryerror)",
    r"\b(?:fatal|panic(?:ked)?|abort(?:ed|ing)?|critical|severe|died?|denied|refused|killed)\b"
    r"(?![-_./]\w)",
    r"\bfail(?:s|ed|ure)?\b(?![-_./]\w|:? +\d+\b| (?:qc|filter|due to \w+:))(?<!\d failed)",
    r"\b(?:can ?not|can't|could ?n[o']t|unable to|invalid|illegal|unrecogni[sz]ed"
    r"|unbound variable)\b",
    r"\b(?:improper|incorrect|malformed|unsupported|undefined|unexpectedly|not recogni[sz]ed"
    r"|already exists|refusing to)\b| @ error/",
    r"\[e::|\berro?[:!)\]]|^[ef]\d{4} |no such|no space|not found|of memory|bad_alloc"
    r"|fault\b(?<!default)",
)
DOUBT = _any(
    r"\b(?:not|no|must|should|only|too|wrong|bad|missing|unknown|expect\w*|unexpected\w*"
    r"|need\w*)\b",
    r"\b(?:requires?|required|empty|exceed\w*|differ\w*|duplicate\w*|unsupported|undefined"
    r"|problem)\b",
    r"\b(?:nothing|cannot|out of|less than|fewer|more than|at least|incompatible)\b",
    r"n't\b|\bat \S+ line \d+|^\S+:\d+: ",
)
# A line that calls itself an error at its start, which counts however it is indented.
LABELLED = re.compile(
    r"[\W\d]{0,40}(?:\w+: )?(?:error\b|fatal\b|what\(\):|caused by:|cause\]:|exception\b|e::"
    r"|caught )"
)
NAMES_AN_OPTION = re.compile(r"option|flag|\W--\w")
# The system's own reasons, which make an error of a line however it is indented.
ERRNO = re.compile(
    r"(?:: |\] )(?:no space left|disk quota|permission denied|no such file|too many open"
    r"|cannot allocate)"
)
# The classes that a script raises when a program that it ran has failed.
PLAIN_CLASS = re.compile(r"(?:^|java\.lang\.)(?:runtime)?(?:error|exception): ")
# A fault in a program's own code, whatever words its message has.
BUG = re.compile(
    r"\b(?:type|key|index|name|attribute|assertion|reference|zerodivision|nomethod|runtime )error\b"
    r"|nullpointer|outofbounds|^error in (?!.*cannot open)|panicked at"
)
# In the line's own case: the name of an exception's class.
EXCEPTION = re.compile(
    r"(?:Exception in thread \"[^\"]*\" |Caused by: |Uncaught |PHP Fatal error: )"
    r"|(?:[\w$]+\.)*[A-Z_][\w$]*(?:Error|Exception)(?: \[\w+\])?(?::|$)|Error(?: in .*)? ?:\s"
    r"|panic: "
    r"|terminate called .* what\(\)"
)

# An error that, if it ends in a colon, has its reason on the next line, as R's and Rust's do.
OPENING = re.compile(
    r"^(?!during handling|the above|.*call last).*(?:error|panicked at|exception)\b"
)
# In the line's own case: what is no such reason.
NO_REASON = re.compile(r"\s*(?:at |File \"|Traceback|Calls: |#\d|\W*$)")
# In the line's own case: the line that a logger writes above an exception that was caught.
LOGGED = re.compile(r"\W*\d\d.{0,60}\b(?:ERROR|WARNING)\b|(?:ERROR|WARNING):\S+:|Exception ignored")
QUOTED_COMMAND = re.compile(r"command '.*'(?= returned| died| timed)")
FAILED_WRITE = re.compile(
    r"writ(?:e|ing|ten)|wrote|flush|sav(?:e|ing)|creat(?:e|ing)|clos(?:e|ing)|i/o"
)

R_WARNING = re.compile(r"(?:in addition: )?warning messages?:$|(?:\d+: )?in [\w.:]+\(.*\) +:")
# A level of logging that is no error, unless a word of trouble comes before it. A part of a
# name, as in `reads.info`, is no level.
CALM_LEVEL = _any(
    r"warn(?:ing)?s?\b(?![-_./]\w)|(?<![a-z][-./])\b(?:info|debug|notice|trace)\b(?![-_./]\w)"
    r"|\b(?:note|hint|tip):",
    r"\[[wmid]::|^[wi]\d{4} |^[wi] \w+/",
)
HINT = _any(
    r"^\W*(?:if (?:you|it|this|the)|please (?:see|report|check|visit|refer|contact|re-?run|try)"
    r"|see )",
    r"^\W*(?:for (?:more|further|usage|help|details)|to (?:get|see|report) |did you mean"
    r"|you (?:may|can))",
    r"^\W*(?:error\W+)?this means that|^picked up \w+options",
    r"^(?!.*(?:error|fatal|fail)).*\b(?:may|might|could|can|avoid|prevent|if)(?: \w+){0,3} out of ",
    r"^\W*(?:(?:try|run|use|type)\b.{0,80}(?:-h\b|help\b)|solution:|help:|consider )",
)
USAGE = re.compile(r"\W*(?:\w+: )?usage\b ?(?::|$|of )|try '[^']+ --help' for more")
# In the line's own case. Most indented lines are frames or source code too.
FRAME = _any(
    r"\s|--?[A-Za-z].{0,40}(?:  |\t| : )|#\d+ |goroutine \d+ "
    r"|[\w./]+(?:\(\*?\w+\)\.\w+)?\((?:[^ ]*, )*[^ ]*\)$|Calls: "
    r"|[Ss]tack (?:back)?trace",
    r"Traceback\b|(?:Error termination. )?Backtrace|node:\S+$|Extension modules:|Current thread "
    r"|Node\.js v|[\^~{}]+$",
)
# In the line's own case: an indented line that may go on with an error, being no frame or option.
DETAIL = re.compile(r"\s+(?!at |File \"|from |\d+[:.] |\.\.\. \d|[-/#])\S")
# The start of a stack trace, which makes the line before it an error.
TRACE = re.compile(r"\s+(?:at \S|from \S+:\d+|while executing)|stack traceback:")
# In the line's own case: a program that names itself, as Unix tools do to complain.
COMPLAINT = re.compile(r"[a-z/][\w./+-]*(?: [a-z]+)?: \S+ \S+ \S")
SHELL_TRACE = re.compile(r"\++ ")
PROGRESS = _any(
    r"^\W*(?:(?!missing|nothing|string)[a-z]+ing|step|done|finished|completed?|processed|loaded"
    r"|read|wrote|started|approx)\b",
    r"\d%|\.\.\.$|\b(?:done|finished|version|elapsed)\b",
    r"(?<![\w.,])(?:0|no) (?:errors?|failures?|failed|problems?)\b",
    r"^status: (?:downloaded newer|image is up)|^digest: sha256|^[0-9a-f]{12}: ",  # Docker's pull
)
STATISTIC = re.compile(r"(?!killed)[a-z][\w ()'-]*[:=]\s+[\d.,]+(?: \(?[\d.]+%\)?)?$")
# Where a scheduler's summary of the job starts, and where LSF's gives way to the output again.
EPILOGUE = _any(
    r"^sender: lsf system|^\W*(?:resource usage|job (?:statistics|summary|efficiency|wrap.?up))",
    r"^\W*(?:begin |running )?(?:pbs |slurm |torque |job )?epilog",
)
AFTER_EPILOGUE = "the output (if any) follows"
SIGN_OFF = _any(
    r"clean(?:ing|ed)?[ -]?up|removing (?:temp|scratch|intermediate)"
    r"|^\W*(?:exiting(?: now)?|quitting|bye|all done|done)\W*$",
    r"(?:job|pipeline|run|script) (?:ended|finished|complete)|elapsed|(?:real|cpu|end) time|^\W+$",
)

# A report that something else has failed, which gives no reason of its own.
ECHO = _any(
    r"^g?make\S*: (?:\*\*\* (?!no rule)|target )|calledprocesserror|execution halted|broken ?pipe"
    r"|sigpipe",
    r"(?:exit(?:ed|ing)?|fail(?:ed|ure)|ended|returned|finished|terminated|error|died"
    r"|abort\w*)\b.{0,60}"
    r"(?:status|(?<!line )code|value|signal|exit|rc|ret)\W{0,4}-?\d+\W*"
    r"(?:\(?\w*\)?\W*|at \S+ line \d+\.)$",
    r"^\W*(?:fatal |an? )?(?:error|failed|failure|abort(?:ed|ing)|terminat\w+)"
    r"(?:\W+(?:exiting|aborting|quitting|occurred))?\W*$",
    r"\d aborted\b|^aborted\b|compilation (?:aborted|failed in)|could not create the java virtual",
    r"(?:fatal|irrecoverable) exception (?:has )?occurred|error occurred during initialization",
    r"^(?:exiting|quitting|aborting|stopping|terminating) (?:because|due to|on|after) [^:]*$",
    r"\b(?:see|look|check|consult) (?:\w+ ){0,3}(?:above|logs?|logfile)\b|errors? occurred\W*$",
    r"returned \d+ exit status|not recoverable|see previous errors|^compilation terminated",
    r"^(?:\W*\w+\W*: )?(?=[^:]*$)(?=.*\b(?:pipeline|workflow|job|step|stage|task|analysis|script"
    r"|execution|program|run|worker)\b)"
    r".*\b(?:abort|terminat|stopp|fail|finish|wrong|badly|not (?:\w+ )?(?:complet|exit|end|succe))",
    r"^\w+(?:error|exception)$|(?:internal|unknown) (?:\w+ ){0,2}exception(?: \S+)?$",
    r"exited with (?:exit )?(?:code|status) \d+[^:]*$|non-?zero (?:exit|status|return)"
    r"|^mpi(?:run|exec) ",
    r"\b(?:returned|exited with|gave) -?\d+\W*$|child process exited",
    r"mpi_abort|^srun: error: |error in rule|giving up|command failed",
    r"(?:failed|did not (?:complete|finish|succeed)(?: \w+)?|unsuccessful(?:ly)?|abnormally"
    r"|halted)\W*$",
    r"system2?\(.* is not true|^\d+ errors?(?: generated)?\W*$|instance of '\w+'$",
    r"(?:error|failed) (?:while |when |in |to )?(?:run|execut)\w* ",
    r"\b(?:step|stage|job|task|pipeline|workflow|command|script|build|process|sample) (?:\S+ ){0,2}"
    r"(?:has )?failed\W*$|(?:error|failed) (?:on|at|near) line \d+\W*(?:of \S+)?$",
    r"terminate called (?:recursively|without)|cancelled at \d|^throw |^error: (?:#+|-+)?$",
)
_SHELL = r"(?:\S+: (?:line )?\d+: )"
# Chores of a script that often fail and do no harm.
CHORE = _any(
    rf"^{_SHELL}?(?:\S*/)?(?:rm|rmdir|ls|find|stat|du|ch(?:mod|own|grp)|kill|which|tput|stty|id|ln"
    r"|df|free|mount|quota|uname|hostname|date|unalias|ulimit|type|locale|umount): ",
    r"^mkdir: .*file exists|setlocale|setting locale|ttyname failed|no job control|fontconfig"
    r"|^slf4j: ",
    r"\b(?:module|ml|conda|activate|tput|ps|hostname|git|lsb_release|nvidia-smi|free|clear)"
    r": (?:command )?not found|(?:rc|profile): no such file|not a git repository|ld\.so: object",
    r"no version information available|unable to register cu\w+ factory"
    r"|unable to find image \S+ locally",
)
NO_SUCH_COMMAND = re.compile(rf"{_SHELL}\S+: (?:command )?not found$")
SHELL_EXIT_CODE = re.compile(r"(?:error|status|code|exit|returned)\W{1,4}(?:127|32512)\b")
NOTHING_TO_REMOVE = re.compile(r"\brm(?:dir)?: .*no such")
# The shell, and the tools with which a script looks at files and moves them about.
FILE_TOOL = re.compile(
    rf"{_SHELL}|(?:\S*/)?(?:cp|mv|z?cat|gzip|pigz|bgzip|tar|(?:md5|sha\d+)sum|wc|head|tail|grep"
    r"|sed|cut"
    r"|sort|touch|tee|diff|cmp|realpath|readlink): "
)
# What a program says when the one before it in a pipe gave it nothing.
EMPTY_STREAM = _any(
    r"[\"' ]-[\"':]|stdin|standard input|(?:read|parse|reading) (?:the )?header|empty"
    r"|no (?:lines|data)",
    r"\beof\b|end.of.(?:file|input|stream)|truncated|no columns|not (?:look like|in gzip)",
)
# An error that only names what could not be done, and leaves the reason to its neighbour.
VAGUE = re.compile(r"\b(?:open|read|load|writ|creat|access|process|init|clos|run)\w*\b")

# A path that looks like that of a step's own product.
PRODUCT = re.compile(r"\b(?:out|output|results?|final|te?mp|sorted|dedup|merged|filtered)s?[/._-]")

# What a script says when it takes no notice of an error, and what a program says as it goes on.
IGNORED = re.compile(r"\(ignored\)$|^\++ (?:true|:)$")
WENT_ON = _any(
    r"\bignor(?:ing|ed)\b|non-?fatal|continuing|carrying on|skipping|go(?:ing)? on without",
    r"proceeding|will (?:re)?(?:compute|build|create|use)|using (?:defaults?|.* instead)",
    r"fall(?:ing|s)? ?back|retrying|will retry|try(?:ing)? again in|trying again|\bretry (?:in|\d)",
)
# fmt: on
