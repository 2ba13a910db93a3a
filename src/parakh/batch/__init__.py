"""One job on many items: on local processes or a Dask cluster, with results that resume."""

from parakh.batch.runner import run_each

__all__ = ["run_each"]
