cwlVersion: v1.2
class: CommandLineTool
requirements:
  ResourceRequirement:
    coresMin: 8  # to be on the safe side
    ramMin: 24576
    tmpdirMin: 10240
    outdirMin: 4096
baseCommand: [bwa, mem]
inputs: []
outputs: []
