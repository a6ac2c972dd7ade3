"""A Ray cluster of two nodes that listens on loopback only and sends nothing anywhere."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

QUIET = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, this means 127.0.0.1
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_worker_niceness": "0",  # or a busy machine starves them
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


@contextmanager
def two_nodes():
    """Gives its address."""
    with tempfile.TemporaryDirectory(prefix="ray") as folder:  # short, since it will hold sockets
        places = {"HOME": folder, "RAY_TMPDIR": folder, "PYTHONPATH": str(Path(__file__).parents[2])}
        # Even with no dashboard and statistics off, the API server would ask metadata servers which cloud
        # it is in, and tell Ray's makers that statistics are off. So it is never started.
        with patch.dict(os.environ, QUIET | places), patch("ray._private.node.Node.start_api_server"):
            from ray._private.ray_constants import ENABLE_RAY_CLUSTER
            from ray.cluster_utils import Cluster

            assert not ENABLE_RAY_CLUSTER, "Ray was imported too early to be kept to loopback"
            cluster = Cluster()
            try:
                for _ in range(2):  # with no TPU there is no look-up of its type either
                    cluster.add_node(include_dashboard=False, no_monitor=True, resources={"TPU": 0})
                yield cluster.address
            finally:
                cluster.shutdown()
