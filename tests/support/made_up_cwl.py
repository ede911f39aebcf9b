"""Made-up CWL workflows that share their requests in all the ways that the language allows."""

import itertools
import json
import os
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.scalarint import ScalarInt

from .cwl import ARV, tool

_SIZES = {"coresMin": (2, 4, 8), "ramMin": (3000, 6000, 9000), "tmpdirMin": (3000, 6000, 9000)}


class MadeUpWorkflow:
    """Writes main.cwl and what it needs into the current folder. No two steps have one name."""

    def __init__(self, random):
        self.random, self.numbers = random, itertools.count()
        self.tools, self.fragments, self.reusable = [], [], []
        self.graph = [] if self.sometimes(0.2) else None
        main = self.workflow("", depth=0)
        main["requirements"] = self.with_subworkflows(main.get("requirements", []))
        top = main if self.graph is None else {"$graph": [*self.graph, {"id": "main", **main}]}
        self.write("main.cwl", self.declared(top))

    def sometimes(self, share):
        return self.random.random() < share

    def with_subworkflows(self, section):
        if isinstance(section, dict) and "$import" not in section:
            return {"SubworkflowFeatureRequirement": {}, **section}
        items = section if isinstance(section, list) else [section]
        return [{"class": "SubworkflowFeatureRequirement"}, *items]

    def declared(self, process):
        namespaces = self.random.choice([{}, {}, {"arv": ARV}, {"arv": "http://example.org/#"}])
        return {"cwlVersion": "v1.2", **process} | (
            {"$namespaces": namespaces} if namespaces else {}
        )

    def write(self, name, document):
        """As JSON or as YAML, in which what is used twice gets an anchor."""
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if self.sometimes(0.25):
            Path(name).write_text(json.dumps(document, indent=self.random.choice([None, 2])))
        else:
            yaml = YAML()
            yaml.default_flow_style = self.random.choice([False, False, None])
            yaml.dump(document, Path(name))

    def file(self, folder, document):
        name = os.path.join(folder, f"f{next(self.numbers)}.cwl")
        if self.sometimes(0.25):
            self.write(target := f"elsewhere/{os.path.basename(name)}", document)
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).symlink_to(os.path.relpath(target, folder or "."))
        else:
            self.write(name, document)
        return name

    def link(self, folder, names, make):
        """To a file that is there already, or to a new one."""
        if not names or self.sometimes(0.6):
            names.append(make())
            return os.path.relpath(names[-1], folder or ".")
        return os.path.relpath(self.random.choice(names), folder or ".")

    def fields(self):
        fields = {
            name: self.random.choice(sizes) for name, sizes in _SIZES.items() if self.sometimes(0.8)
        }
        if self.sometimes(0.3):
            size = ScalarInt(self.random.choice(_SIZES["ramMin"]), anchor=f"n{next(self.numbers)}")
            fields |= {"ramMin": size, "tmpdirMin": size}
        return fields

    def section(self, folder):
        def whole():
            return {"class": "ResourceRequirement", **self.fields()}

        def fragment():
            return self.link(folder, self.fragments, lambda: self.file("parts", whole()))

        if self.reusable and self.sometimes(0.2):
            return self.random.choice(self.reusable)
        if self.sometimes(0.6):
            plain = [[whole()], {"ResourceRequirement": self.fields()}, []]
            self.reusable.append(self.random.choice(plain))
            return self.reusable[-1]
        return self.random.choice(
            [
                lambda: [{"$import": fragment()}],
                lambda: [{"$mixin": fragment(), "coresMin": 3}],
                lambda: {"$import": os.path.basename(self.file(folder, [whole()]))},
            ]
        )()

    def sections(self, folder, share):
        names = [name for name in ("requirements", "hints") if self.sometimes(share)]
        return {name: self.section(folder) for name in names}

    def workflow(self, folder, depth):
        count = self.random.randint(2, 3)
        steps = {f"s{next(self.numbers)}": self.step(folder, depth) for _ in range(count)}
        if self.sometimes(0.5):
            steps = [{"id": name, **step} for name, step in steps.items()]
            if self.graph is None and self.sometimes(0.4):
                steps = {"$import": os.path.basename(self.file(folder, steps))}
        frame = {"class": "Workflow", "inputs": [], "outputs": [], "steps": steps}
        return frame | self.sections(folder, 0.25)

    def step(self, folder, depth):
        is_nested = depth < 2 and self.sometimes(0.3)

        def process(place):
            return (
                self.workflow(place, depth + 1) if is_nested else tool(**self.sections(place, 0.4))
            )

        def own_file():
            place = self.random.choice(["", "tools", "tools/more"])
            return self.file(place, self.declared(process(place)))

        if self.graph is not None:
            name = f"p{next(self.numbers)}"
            self.graph.append({"id": name, **process(folder)})
            run = f"#{name}"
        elif self.sometimes(0.3):
            run = process(folder)
        else:
            run = self.link(folder, [] if is_nested else self.tools, own_file)
        return {"run": run, "in": [], "out": [], **self.sections(folder, 0.25)}
