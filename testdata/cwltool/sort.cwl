cwlVersion: v1.2
class: CommandLineTool
requirements:
  ResourceRequirement:
    coresMin: 2
    ramMin: 3000
baseCommand: [sort, --parallel=1]
inputs:
  lines: {type: File, inputBinding: {position: 1}}
stdout: sorted.txt
outputs:
  sorted: stdout
