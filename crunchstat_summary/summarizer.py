"""The Arvados tool's summarizers, for arvados-cwl-runner and other programs written for it.

New programs should call `crunchstat_summary.summarize`. As in that tool, keywords that mean
nothing here are accepted, and nothing is read before `run()`.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from .assemble import assemble
from .errors import SourceError
from .load import Options, load
from .log import logger
from .model.container import Container
from .model.machines import Cluster
from .model.metrics import Metric
from .reader import CollectionReader
from .reading import read_bundle
from .report import Report
from .reports import render, text
from .runners.arvados.cluster.client import Client, connect
from .runners.arvados.cluster.remote import RemoteBundle
from .runners.arvados.cluster.search import ClusterSearch
from .runners.arvados.cluster.stored import StoredLog
from .runners.arvados.ids import ClusterId, parse_id
from .runners.arvados.lines import LinesBundle
from .runners.arvados.machines import parse_cluster
from .runners.runner import Query
from .sources.bundle import Bundle
from .untrusted import clean

__all__ = [
    "CollectionSummarizer",
    "ContainerRequestSummarizer",
    "ContainerRequestTreeSummarizer",
    "NewSummarizer",
    "Summarizer",
]

_Formatted = TypeVar("_Formatted")
_Figures = defaultdict[str, defaultdict[str, float]]


class _Summarizer(ABC):
    label: str | None
    uuid: str | None
    _result: Report | None = None

    def run(self) -> None:
        """Read the logs, once. Asking for a report does so too."""
        if self._result is None:
            self._result = self._summarize()
            for line in self._warnings(self._result):
                logger.warning("%s", line)

    def long_label(self) -> str:
        return " ".join(filter(None, [self.label, self.uuid and f"({self.uuid})"]))

    def text_report(self) -> str:
        return render(self._summary, "text")

    def html_report(self) -> str:
        return render(self._summary, "html")

    @property
    def _summary(self) -> Report:
        self.run()
        assert self._result
        return self._result

    @abstractmethod
    def _summarize(self) -> Report: ...

    def _warnings(self, summary: Report) -> Iterator[str]:
        yield from summary.errors
        for container in summary.containers:
            yield from container.located_warnings()


class Summarizer(_Summarizer):
    """One container, from a reader or any other iterable of lines."""

    def __init__(
        self,
        logdata: Any = (),
        label: str | None = None,
        skip_child_jobs: bool = False,
        uuid: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.label, self.uuid = label, uuid
        self._reader = kwargs.get("reader", logdata)

    def text_report(self) -> str:
        """The last attempt's block, with the findings of all."""
        lines = [*text.block(self._latest, self._summary.cluster)]
        return "\n".join([*lines, *self._recommend_gen("#!! {}".format)]) + "\n"

    def elapsed_time(self) -> str:
        """The time that the samples cover, as the Arvados tool writes it."""
        return text.elapsed_time(self._latest) if self._latest.metrics else ""

    @cached_property
    def stats_max(self) -> _Figures:
        """`[category][metric]`, and `[category][metric + "__rate"]`; 0 for what is missing."""
        return self._table(lambda metric: {"": metric.max, "__rate": metric.max_rate})

    @cached_property
    def job_tot(self) -> _Figures:
        """The totals, by category and field."""
        return self._table(lambda metric: {"": metric.total})

    def _recommend_gen(self, recommendformat: Callable[[str], _Formatted]) -> Iterator[_Formatted]:
        return map(recommendformat, text.notes(self._summary))

    @property
    def _latest(self) -> Container:
        return self._summary.containers[-1]

    def _table(self, by_suffix: Callable[[Metric], Mapping[str, float | None]]) -> _Figures:
        table: _Figures = defaultdict(lambda: defaultdict(int))
        for category, metrics in self._latest.metrics.items():
            for name, metric in metrics.items():
                for suffix, value in by_suffix(metric).items():
                    if value is not None:
                        table[category][name + suffix] = value
        return table

    def _summarize(self) -> Report:
        reader = self._reader
        if isinstance(reader, CollectionReader):
            self.label = self.label or str(reader)
            bundle = RemoteBundle(name=self.label, log=reader._open())
            return _summary_of(bundle, self.label, _cluster_of(reader._client))
        self.label = self.label or self.uuid or "container"
        with reader if isinstance(reader, AbstractContextManager) else nullcontext(reader) as lines:
            node = reader.node_info() if hasattr(reader, "node_info") else {}
            return _summary_of(LinesBundle(self.label, lines, node), self.label)


class CollectionSummarizer(Summarizer):
    """The container whose log is in a collection."""

    def __init__(self, collection_id: str, **kwargs: Any) -> None:
        reader = CollectionReader(collection_id, kwargs.get("arv"), kwargs.get("collection_object"))
        super().__init__(reader, kwargs.get("label") or collection_id)


class ContainerRequestSummarizer(Summarizer):
    """One request, without its children. Its record needs no more than `uuid`."""

    def __init__(
        self,
        process: Mapping[str, Any] | None = None,
        label: str | None = None,
        arv: Any = None,
        collection_object: Any = None,
        **kwargs: Any,
    ) -> None:
        self._record = process or kwargs["record"]
        self._arv, self._collection = arv, collection_object
        uuid = self._record["uuid"]
        super().__init__(label=label or self._record.get("name") or uuid, uuid=uuid)

    def _summarize(self) -> Report:
        name, record = self.label or "", self._record
        log = None if self._collection is None else StoredLog(self._collection)
        try:
            client = connect(self._arv)
        except SourceError:
            if not log:
                raise
            latest = record.get("container_uuid")
            return _summary_of(
                RemoteBundle(name=name, request=record, latest=latest, log=log), name
            )
        cluster = _cluster_of(client)
        bundle = ClusterSearch(client, cluster.workbench_url).alone(record, log)
        return _summary_of(replace(bundle, name=name), name, cluster)

    def _warnings(self, summary: Report) -> Iterator[str]:
        """A runner reports on every step, so only a loss is worth a line in its log."""
        for container in summary.containers:
            if container.partial:
                yield from container.located_warnings()


class ContainerRequestTreeSummarizer(_Summarizer):
    """A request and all below it."""

    def __init__(
        self,
        root: Mapping[str, Any] | str,
        skip_child_jobs: bool = False,
        label: str | None = None,
        arv: Any = None,
        threads: int | None = None,
        **kwargs: Any,
    ) -> None:
        record = {"uuid": root} if isinstance(root, str) else root
        self.label, self.uuid = label or record.get("name"), record["uuid"]
        if arv is not None and not hasattr(arv, "localapi"):  # the SDK's client for one thread
            threads = 1
        self._id = ClusterId(self.uuid)
        self._id.api = arv
        self._options = Options(query=Query(skip_children=skip_child_jobs), threads=threads or None)

    def _summarize(self) -> Report:
        loaded = load([self._id], self._options)
        if not loaded.containers:
            raise SourceError("\n".join(loaded.errors))
        top = loaded.containers[0]
        self.label = self.label or top.name
        containers = [
            replace(container, name=clean(self.label))
            if container.request_uuid == top.request_uuid
            else container
            for container in loaded.containers
        ]
        return Report(assemble(containers), loaded.cluster, loaded.errors)


def NewSummarizer(
    process_or_uuid: Mapping[str, Any] | str = "", **kwargs: Any
) -> CollectionSummarizer | ContainerRequestTreeSummarizer:
    """The summarizer that suits a record or an id."""
    source = kwargs.pop("record_or_uuid", process_or_uuid)
    target = parse_id(source if isinstance(source, str) else source["uuid"])
    if target.kind == "collection":
        return CollectionSummarizer(target.id, **kwargs)
    return ContainerRequestTreeSummarizer(
        target.id if isinstance(source, str) else source, **kwargs
    )


def _cluster_of(client: Client | None) -> Cluster:
    try:
        return parse_cluster(client.config() if client else {})
    except SourceError:
        return Cluster()  # the advice does without prices


def _summary_of(bundle: Bundle, name: str, cluster: Cluster | None = None) -> Report:
    """What is no log gives `(no report generated)` and a warning, as programs expect."""
    result = read_bundle(bundle)
    stand_ins = [container for problem in result.problems for container in problem.stand_ins]
    containers = [*result.containers, *stand_ins] or [
        Container(name=clean(name), step=clean(name), warnings=["it holds no log"])
    ]
    return Report(assemble(containers), cluster)
