# A step whose request changes is not reused, so finished samples would run
# again.

# container: change coresMin from 8 to 2, ramMin from 24576 to 2980 MiB and
# keep_cache to 8704 MiB. This rests on 1 finished container. It used about 1.43
# of its 8 cores on average. Memory peaked at 1934 MiB, with 24576 MiB
# requested. It used 3072 MiB of temp space, with 41984 MiB requested. It
# fetched up to 8.28 GiB through its Keep cache. No other cut would save
# anything. With less RAM too, that runs on c5.large, not m5.2xlarge, and saves
# about $0.053 of $0.068 a run (tentative).
requirements:
  ResourceRequirement:
    coresMin: 2
    ramMin: 2980
    tmpdirMin: 40960
    outdirMin: 1024
hints:
  arv:RuntimeConstraints:
    keep_cache: 8704
$namespaces:
  arv: "http://arvados.org/cwl#"
