cwlVersion: v1.2
class: CommandLineTool
hints:
  ResourceRequirement:
    ramMin: 2048
baseCommand: call-variants
inputs: []
outputs: []
