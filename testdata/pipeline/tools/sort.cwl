cwlVersion: v1.2
class: CommandLineTool
hints:
  - class: ResourceRequirement
    coresMin: 4
    ramMin: 24576
    tmpdirMin: 40960
    outdirMin: 20480
baseCommand: [samtools, sort, --threads, "4", -m, 768M]
inputs: []
outputs: []
