# A made-up pipeline, with its requests in all the places where CWL allows them.
cwlVersion: v1.2
class: Workflow
$namespaces:
  arv: "http://arvados.org/cwl#"
requirements:
  SubworkflowFeatureRequirement: {}
hints:
  DockerRequirement:
    dockerPull: made-up
    arv:dockerCollectionPDH: 0123456789abcdef0123456789abcdef+261
inputs: []
outputs: []
steps:
  mapping:
    run: mapping.cwl
    in: []
    out: []
  collect-metrics:
    in: []
    out: []
    run:
      class: CommandLineTool
      requirements:
        ResourceRequirement: {coresMin: 2, ramMin: 6144}
      baseCommand: [java, -Xmx4g, -jar, picard.jar, CollectWgsMetrics]
      inputs: []
      outputs: []
  call-variants:
    run: tools/call-variants.cwl
    requirements:
      ResourceRequirement:
        coresMin: 4
        ramMin: 12288  # wins over the tool's hint
        tmpdirMin: 4096
    in: []
    out: []
  annotate:
    run: tools/annotate.cwl
    in: []
    out: []
