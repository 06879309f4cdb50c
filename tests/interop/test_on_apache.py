"""Our client and Hadoop's read each other's files on Apache HDFS.

A Java DataNode takes seconds to restart, so all the lengths of a layout share one outage.
"""

import pytest

from tests.interop.layouts import LAYOUTS, POLICIES
from tests.interop.system import CLIENTS, File

PLACEMENT_TRIES = 300


def write_exposed(apache, writer, file, victims):
    """Writes the file until the NameNode happens to put some of its data on a victim."""
    for _ in range(PLACEMENT_TRIES):
        apache.write(writer, file)
        if not file.length:
            return file
        apache.wait_until_reported(file)
        holders = apache.java.locate(file.path)[0].holders
        if any(name in victims and index < file.layout.data for index, name in holders):
            return file
    pytest.fail(f"{file.path} never had data on {victims}")


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_files_are_read_and_written_healthy_and_degraded(apache, layout):
    longest = apache.write("ours", File.new(layout, layout.group + 1))
    victims = apache.victims(longest)
    files = [longest] + [
        write_exposed(apache, writer, File.new(layout, length), victims)
        for writer in CLIENTS
        for length in layout.lengths
    ]
    for file in files:
        apache.check(file)
    checksums = apache.checksums("java", longest)

    with apache.down(victims):
        for file in files:
            apache.check(file)
        assert apache.checksums("ours", longest) == checksums
        for length in layout.lengths:
            apache.check(apache.write("ours", File.new(layout, length)))


@pytest.mark.parametrize("layout", POLICIES, ids=str)
def test_our_striped_writer_survives_all_its_losses_at_once(apache, layout):
    apache.check_writer_survives("ours", layout)
