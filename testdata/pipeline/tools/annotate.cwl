cwlVersion: v1.2
class: CommandLineTool
requirements:
  ResourceRequirement:
    coresMin: 8
    ramMin: 12288
    tmpdirMin: 2048
baseCommand: annotate
inputs: []
outputs: []
