# A step whose request changes is not reused, so finished samples would run
# again.

# align: change coresMin from 8 to 2, ramMin from 24576 to 6871 MiB and
# keep_cache to 20224 MiB. This rests on 5 finished containers. It used at most
# 1.57 of its 8 cores on average. Memory peaked at 4647 MiB with the page cache,
# with 24576 MiB requested. It used 9182 MiB of temp space, with 14336 MiB
# requested. Without the cache it needs an estimated 107 MiB or more. It fetched
# up to 19.7 GiB through its Keep cache. No other cut would save anything. With
# less RAM too, that runs on m5.large, not m5.2xlarge, and saves about $1.70 of
# $2.26 a run. To try on one sample, add --trials: it sets ramMin from 24576 to
# 2980 MiB, with arv:OutOfMemoryRetry at 3 times the RAM. It would save ~$0.057
# on c5.large.
requirements:
  ResourceRequirement:
    coresMin: 2
    ramMin: 6871
    tmpdirMin: 10240
    outdirMin: 4096
hints:
  arv:RuntimeConstraints:
    keep_cache: 20224
$namespaces:
  arv: "http://arvados.org/cwl#"
---
# call-variants: change ramMin from 12288 to 19776 MiB. This rests on 1 finished
# container. It used about 3.14 of its 4 cores on average. Memory peaked at
# 17711 MiB with the page cache, with 12288 MiB requested. It used 3581 MiB of
# temp space, with 5120 MiB requested. Without the cache it needs an estimated
# 3.29 GiB or more. 1 container ran out of memory. No cut would save anything.
# That runs on r5.xlarge, not m5.xlarge, and saves about $0.13 a run, with the
# $0.13 that failing first cost. Up to 30078 MiB costs the same on r5.xlarge.
requirements:
  ResourceRequirement:
    coresMin: 4
    ramMin: 19776
    tmpdirMin: 4096
    outdirMin: 1024
---
# collect-metrics: change ramMin from 6144 to 9024 MiB and the Java heap to
# -Xmx8g. Memory peaked at 4490 MiB with the page cache, with 6144 MiB
# requested. It used 0 MiB of temp space, with 2048 MiB requested. With -Xmx4g,
# it may use 4096 MiB. 1 container ran out of memory. That runs on r5.large, not
# m5.large, and costs about $0.016 more a run. Up to 14654 MiB costs the same on
# r5.large. Spot instances would save ~$0.021 on its present request: add
# --spot.
# These settings alone don't cure it: its command needs -Xmx8g too.
requirements:
  ResourceRequirement:
    coresMin: 2
    ramMin: 9024
    tmpdirMin: 1024
    outdirMin: 1024

# sort: no change is safe. This rests on 1 finished container. It used about
# 3.17 of its 4 cores on average. Memory peaked at 24576 MiB with the page
# cache, with 24576 MiB requested. It used 22389 MiB of temp space, with 61440
# MiB requested. Without the cache it needs an estimated 1.83 GiB or more. With
# -m 768M, it may use 3072 MiB. No cut would save anything. To try on one
# sample, add --trials: it sets ramMin from 24576 to 6730 MiB, with
# arv:OutOfMemoryRetry at 4 times the RAM. It would save ~$0.060 on c5.xlarge.
# Spot instances would save ~$0.054 on its present request: add --spot.
#
# annotate: keep its request as it is. This rests on 1 finished container. It
# used about 6.1 of its 8 cores on average. Memory peaked at 9375 MiB with the
# page cache, with 12288 MiB requested. It used 2036 MiB of temp space, with
# 3072 MiB requested. Without the cache it needs an estimated 215 MiB or more.
# No cut would save anything.
#
# germline-variants: no advice. No container of it succeeded.
