# container: 1 container that asked for 8 cores and 24 GiB
# Sized on 1 finished container (tentative). CPU use averaged 1.43 cores and
# peaked at 1.9. Memory peaked at 1.89 GiB of the 24 GiB requested. Disk use
# grew by 3 GiB, with 41 GiB requested. The Keep cache is named because up to
# 8.28 GiB was fetched, and the default follows RAM. That runs on c5.large, not
# m5.2xlarge, and saves about $0.053 of $0.068 a run (tentative). Up to 2980 MiB
# costs the same on c5.large.
requirements:
  ResourceRequirement:
    coresMin: 2
    ramMin: 2416
    tmpdirMin: 2816
    outdirMin: 1024
hints:
  arv:RuntimeConstraints:
    keep_cache: 8704
$namespaces:
  arv: "http://arvados.org/cwl#"
