"""The program in examples/."""

import subprocess

from peer.scratch import BUILD, built, clean_environment


def test_the_example_stores_a_file_and_reads_part_of_it(start_cluster):
    hdfs = start_cluster()
    shown = subprocess.check_output(
        built(BUILD / "examples" / "store_and_read"),
        env=clean_environment() | {"HADOOP_CONF_DIR": str(hdfs.cluster.directory / "conf")},
        text=True,
        timeout=60,
    )
    assert shown == "Weft!\n"
    assert hdfs("dfs", "-ls") == ""
