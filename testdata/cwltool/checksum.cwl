cwlVersion: v1.2
class: CommandLineTool
baseCommand: [sh, -c, 'cat "$@" | cksum', sh]
inputs:
  files: {type: 'File[]', inputBinding: {position: 1}}
stdout: checksums.txt
outputs:
  checksums: stdout
