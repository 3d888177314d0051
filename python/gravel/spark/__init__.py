"""Building, reading and querying graph archives on Apache Spark.

Spark moves the rows and retries the tasks. All that knows a format or a query runs in the engine,
inside each task.
"""

from gravel._support import require

for _module in ("pyspark", "pyarrow", "pandas"):
    require(_module, "gravel.spark")

from gravel.spark._build import build  # noqa: E402
from gravel.spark._mapping import from_mapping  # noqa: E402
from gravel.spark._query import cypher  # noqa: E402
from gravel.spark._read import read  # noqa: E402

__all__ = ["build", "cypher", "from_mapping", "read"]
