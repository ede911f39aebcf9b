"""What a container's command says of the memory that it may use."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..model.machines import MemoryOption
from ..units import KIB, MIB, parse_size

_MOST_OPTIONS = 8
_SIZE = r"\d{1,15}(?:\.\d{1,3})?[kmgtKMGT]?"
_JVM = re.compile(r"(?:^|[\s/'\"(])java(?:\s|$)")
_HEAP = re.compile(r"(?:-Xmx|-XX:MaxHeapSize=)(\d{1,15}[kmgtKMGT]?)\b")
_HEAP_PERCENT = re.compile(r"-XX:MaxRAMPercentage=(\d{1,3}(?:\.\d{1,6})?)")
_DEFAULT_HEAP_PERCENT = 25
_JVM_VARIABLE = re.compile(r"JAVA|JVM|JDK")
_SORT = re.compile(r"(?:^|[\s/'\"(])(?:(samtools|bcftools|sambamba)\s+)?sort\s")
_SORT_MEMORY = re.compile(rf"(?<!\S)(?:-m|--max-mem|--memory-limit)[ =]?({_SIZE})B?(?![\w.])")
_SORT_BUFFER = re.compile(rf"(?<!\S)(?:-S|--buffer-size)[ =]?({_SIZE})(%?)(?![\w.])")
_THREADS = re.compile(r"(?<!\S)(?:-@|--threads)[ =]?(\d{1,4})\b")
_SAMTOOLS_DEFAULT_BYTES = 768 * MIB  # for each thread
_NODE_HEAP = re.compile(r"--max[-_]old[-_]space[-_]size[ =](\d{1,9})\b")  # in MiB
_STAR_BUFFER = re.compile(r"--limit(?:BAMsort|GenomeGenerate)RAM[ =](\d{1,15})\b")


def memory_options(
    command: Sequence[str], environment: Mapping[str, str], ram_bytes: int | None
) -> tuple[MemoryOption, ...]:
    """The options that bind the command's memory. Nothing else of a command is ever kept."""
    for_jvms = " ".join(value for name, value in environment.items() if _JVM_VARIABLE.search(name))
    options: list[MemoryOption] = []
    # The programs of a pipeline run together, and pipelines one after another.
    for pipeline in re.split(r"&&|\|\||[;\n]", " ".join(command)):
        found = [
            option
            for program in pipeline.split("|")
            for option in (*_heap(program, for_jvms, ram_bytes), *_buffer(program, ram_bytes))
        ]
        options = max(options, found, key=lambda some: sum(each.size_bytes for each in some))
    return tuple(options[:_MOST_OPTIONS] or _heap(for_jvms, "", ram_bytes))


def derived(option: MemoryOption, ram_bytes: int | None, share: float | None) -> MemoryOption:
    """The option as a share of the request, if it is a heap of just that share, in MiB."""
    if option.kind != "heap" or not ram_bytes or not share:
        return option
    is_derived = (option.option or "").lower() == f"-xmx{int(ram_bytes // MIB * share)}m"
    return MemoryOption("heap_share", option.option, option.size_bytes) if is_derived else option


def _heap(program: str, from_environment: str, ram_bytes: int | None) -> Iterator[MemoryOption]:
    is_jvm = _JVM.search(program)
    words = f"{from_environment} {program}" if is_jvm else program
    if heaps := list(_HEAP.finditer(words)):  # the last one wins
        yield MemoryOption("heap", heaps[-1][0], parse_size(heaps[-1][1]))
    elif ram_bytes and (share := _HEAP_PERCENT.search(words)):
        yield MemoryOption("heap_share", share[0], round(ram_bytes * float(share[1]) / 100))
    elif ram_bytes and is_jvm:
        yield MemoryOption("heap_share", None, ram_bytes * _DEFAULT_HEAP_PERCENT // 100)


def _buffer(program: str, ram_bytes: int | None) -> Iterator[MemoryOption]:
    if star := _STAR_BUFFER.search(program):
        yield MemoryOption("buffer", star[0], int(star[1]))
    if node := _NODE_HEAP.search(program):
        yield MemoryOption("buffer", node[0], int(node[1]) * MIB)
    if not (sort := _SORT.search(program)):
        return
    memory = _SORT_MEMORY.search(program, sort.end()) if sort[1] else None
    if sort[1] == "samtools":
        threads = max(int(found[1]), 1) if (found := _THREADS.search(program)) else 1
        each = parse_size(memory[1]) if memory else _SAMTOOLS_DEFAULT_BYTES
        yield MemoryOption("buffer", memory[0] if memory else None, threads * each)
    elif memory:
        yield MemoryOption("buffer", memory[0], parse_size(memory[1]))
    elif buffer := _SORT_BUFFER.search(program, sort.end()):
        amount = parse_size(buffer[1])
        if buffer[2]:
            amount = (ram_bytes or 0) * min(amount, 100) // 100
        elif buffer[1].isdigit():
            amount *= KIB
        yield MemoryOption("buffer", buffer[0], amount)
