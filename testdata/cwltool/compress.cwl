cwlVersion: v1.2
class: CommandLineTool
requirements:
  ResourceRequirement:
    ramMin: 2000
baseCommand: [gzip, --no-name]
inputs:
  plain: File
stdin: $(inputs.plain.path)
stdout: sorted.txt.gz
outputs:
  compressed: stdout
