"""A made-up workflow over several samples, whose requests list the files that they read."""

import hashlib
import random
from dataclasses import replace
from datetime import timedelta

from testdata.generator import START, GiB, Step, workflow

from .runs import LEAN

BRIEF = LEAN.but(interval=120, mount=False)


def file(name, maker="given", size=GiB):
    """A CWL File, in the output collection of `maker`."""
    collection = hashlib.md5(maker.encode()).hexdigest()
    return {"class": "File", "location": f"keep:{collection}+99/{name}", "size": size}


class Cohort:
    """Each sample is trimmed, aligned, and called in two shards. One step then joins them all.

    As with the real runner, a step's shards are numbered in the order in which they get ready,
    which is not that of the samples. `truth` has each sample's steps.
    """

    def __init__(self, samples=4, seed=0, sample_input="sample", day=0):
        self._random, self._sample_input, self.day = random.Random(seed), sample_input, day
        self.names = [f"NA{12878 + 7 * number}" for number in range(samples)]
        self.truth = {name: [] for name in self.names}
        self.steps, self._producers = [], {}
        reference = file("genome.fa", "reference", 3 * GiB)
        reads = {
            name: [file(f"{name}_R{end}.fq.gz", size=(number + 1) * GiB) for end in (1, 2)]
            for number, name in enumerate(self.names)
        }
        trimmed = self._scatter("trim", [(name, {"reads": reads[name]}, []) for name in reads])
        aligned = self._scatter(
            "align", [(name, {"ref": reference}, [step]) for name, step in trimmed]
        )
        shards = [
            (name, {"ref": reference, "chromosome": number}, [step])
            for name, step in aligned
            for number in (1, 2)
        ]
        self._scatter("joint", [(None, {}, [step for _, step in self._scatter("call", shards)])])

    def _scatter(self, step, jobs):
        """Each job is its sample, its given inputs, and the steps whose outputs it reads."""
        began = START + timedelta(days=self.day)

        def ready_at(job):
            return max((step.last.finished_at for step in job[2]), default=began)

        made = []
        for number, job in enumerate(sorted(jobs, key=ready_at), 1):
            sample, inputs, producers = job
            name, wait = f"{step}_{number}" if number > 1 else step, self._random.randint(30, 200)
            attempt = BRIEF.but(
                name=name,
                start=ready_at(job) + timedelta(seconds=wait + 2),
                wait=wait,
                seconds=self._random.randint(300, 3000),
            )
            inputs = inputs | {
                "in": [producer.properties["cwl_output"]["out"] for producer in producers]
            }
            if step == "align" and self._sample_input:
                inputs[self._sample_input] = sample
            properties = {"cwl_input": inputs, "cwl_output": {"out": file("out.dat", name)}}
            self.steps.append(Step(attempt, properties=properties))
            self.truth.get(sample, []).append(self.steps[-1])
            self._producers[name] = producers
            made.append((sample, self.steps[-1]))
        return made

    def cost_of(self, sample):
        return sum(step.last.cost for step in self.truth[sample])

    def critical_path(self):
        chain = [self.steps[-1]]
        while producers := self._producers[chain[0].label]:
            chain.insert(0, max(producers, key=lambda step: step.last.finished_at))
        return chain

    def change(self, label, **changes):
        """Give one step other fields."""
        self.steps = [
            replace(step, **changes) if step.label == label else step for step in self.steps
        ]

    def run(self, name="cohort.cwl", properties=None, **runner):
        usual = {"interval": 600, "fuse_ops": (), "hoststat": False}
        top = workflow(*self.steps, name=name, **usual | runner)
        return replace(top, properties=properties or {})
