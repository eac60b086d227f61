"""Spark in local mode, on loopback. A test module takes it with `from tests.conformance.local_spark import spark`."""

import os
import shutil
import sys

import pytest

# Under xdist with `--dist loadgroup`, one worker runs all of these, so Java starts once.
uses_java = pytest.mark.xdist_group("java")


def need_java():
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Java is not installed")


def local_session(folder):
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # quicker for short runs
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(folder),
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    need_java()
    pytest.importorskip("pyspark")
    session = local_session(tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()
