# call-variants: 2 containers that asked for 4 cores and 12 GiB
# Sized on 1 finished container (tentative). CPU use averaged 3.14 cores and
# peaked at 3.67. Memory peaked at 17.3 GiB. Disk use grew by 3.5 GiB, with 5
# GiB requested. 1 container ran out of memory. That runs on r5.xlarge, not
# m5.xlarge, and saves about $0.13 of $0.55 a run by not failing first
# (tentative). Up to 30078 MiB costs the same on r5.xlarge.
requirements:
  ResourceRequirement:
    coresMin: 4
    ramMin: 19776
    tmpdirMin: 3584
    outdirMin: 1024
---
# annotate: 2 containers that asked for 8 cores and 12 GiB
# The present request is about right and can stay: this is the least to ask for.
# Sized on 1 finished container (tentative). CPU use averaged 6.1 cores, and 7
# would add 1% to the run time. Memory peaked at 9.16 GiB of the 12 GiB
# requested. Disk use grew by 1.99 GiB, with 3 GiB requested. The Keep cache is
# named because up to 12.6 GiB was fetched, and the default follows RAM. That
# still runs on c5.2xlarge.preemptible, and costs about $0.001 more a run
# (tentative). Up to 14302 MiB costs the same on c5.2xlarge.preemptible.
requirements:
  ResourceRequirement:
    coresMin: 7
    ramMin: 10608
    tmpdirMin: 1536
    outdirMin: 1024
hints:
  arv:RuntimeConstraints:
    keep_cache: 12288
$namespaces:
  arv: "http://arvados.org/cwl#"
---
# align: 6 containers that asked for 8 cores and 24 GiB
# Sized on 6 finished containers. CPU use averaged at most 1.57 cores and peaked
# at 1.89. Memory peaked at 1.93 GiB of the 24 GiB requested. Disk use grew by
# 8.98 GiB, with 14 GiB requested. The Keep cache is named because up to 19.7
# GiB was fetched, and the default follows RAM. That runs on c5.large, not
# m5.2xlarge, and saves about $2.09 of $2.70 a run. Up to 2980 MiB costs the
# same on c5.large.
requirements:
  ResourceRequirement:
    coresMin: 2
    ramMin: 2272
    tmpdirMin: 8228
    outdirMin: 3292
hints:
  arv:RuntimeConstraints:
    keep_cache: 20224
$namespaces:
  arv: "http://arvados.org/cwl#"
---
# germline-variants: 1 container that asked for 1 core and 1.25 GiB
# The present request is about right and can stay: this is the least to ask for.
# Sized on 1 finished container (tentative). CPU use averaged 0.02 cores and
# peaked at 0.02. Memory peaked at 314 MiB of the 1.25 GiB requested. Disk use
# grew by 0 B, with 2 GiB requested. That still runs on c5.large, and costs the
# same (tentative). Up to 3050 MiB costs the same on c5.large.
# This is the workflow runner: the hint goes in the top-level workflow.
hints:
  arv:WorkflowRunnerResources:
    coresMin: 1
    ramMin: 1024
$namespaces:
  arv: "http://arvados.org/cwl#"
---
# sort: 1 container that asked for 4 cores and 12 GiB
# The present request is about right and can stay: this is the least to ask for.
# Sized on 1 finished container (tentative). CPU use averaged 3.17 cores and
# peaked at 3.67. Memory peaked at 9.61 GiB of the 12 GiB requested. Disk use
# grew by 45.9 GiB, with 60 GiB requested. The Keep cache is named because up to
# 25.9 GiB was fetched, and the default follows RAM. That still runs on
# m5.xlarge, and costs the same (tentative). Up to 14513 MiB costs the same on
# m5.xlarge.
requirements:
  ResourceRequirement:
    coresMin: 4
    ramMin: 11120
    tmpdirMin: 39253
    outdirMin: 19627
hints:
  arv:RuntimeConstraints:
    keep_cache: 12288
$namespaces:
  arv: "http://arvados.org/cwl#"
