cwlVersion: v1.2
class: Workflow
requirements:
  ScatterFeatureRequirement: {}
inputs:
  reads: File[]
outputs:
  checksums: {type: File, outputSource: checksum/checksums}
steps:
  sort:
    run: sort.cwl
    scatter: lines
    in: {lines: reads}
    out: [sorted]
  compress:
    run: compress.cwl
    scatter: plain
    in: {plain: sort/sorted}
    out: [compressed]
  checksum:
    run: checksum.cwl
    in: {files: compress/compressed}
    out: [checksums]
