"""A stand-in for an Arvados cluster on 127.0.0.1, for the real Python SDK.

    cluster = Cluster(folder, latency=0.02)
    with cluster as env:  # a whole environment, with a temporary HOME
        subprocess.run(command, env=env)
    cluster.counts  # requests by kind

`testdata.generator.write_cluster` writes the folder, which holds:

    cluster.json             config, container_requests, containers, groups, users and logs
    logs/<collection uuid>/  the files of a collection
    live/<container uuid>/   what a running container's gateway serves, read anew for each request

Records get defaults for the attributes they leave out; one that the real API lacks is an error.
As on a real cluster, a request's log collection gets a "log for container <uuid>" copy, unless
it has such folders already, and that copy is the container's own `log`. New and updated records and
Keep PUTs stay in memory, and no container is ever made for a request. One that asks for a fraction
of a byte of `ram` is refused. `federation` has the rules for records of other clusters. Not
modelled: permissions, `where`, `distinct`, property filters and `groups.contents`.
"""

from .server import Cluster

__all__ = ["Cluster"]
