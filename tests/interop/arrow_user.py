"""What a user does with pyarrow. test_pyarrow.py runs one function in a process of its own."""

import multiprocessing
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

MIB = 1 << 20


def files(hdfs, folder):
    data = random.Random(1).randbytes(13 * MIB + 7)
    path = f"{folder}/a b/é%20"
    with hdfs.open_output_stream(path) as out:
        out.write(data[:100])
        out.flush()
        out.write(data[100 : 7 * MIB])
    with hdfs.open_append_stream(path) as out:
        out.write(data[7 * MIB :])
    with hdfs.open_input_stream(path) as stream:
        assert stream.read() == data
    with hdfs.open_input_file(path) as file, ThreadPoolExecutor(4) as threads:
        offsets = range(0, len(data), 1_000_003)
        parts = threads.map(lambda offset: file.read_at(1_000_003, offset), offsets)
        assert b"".join(parts) == data
        file.seek(-7, 2)
        assert file.read(100) == data[-7:]

    hdfs.create_dir(f"{folder}/empty")
    hdfs.copy_file(path, f"{folder}/copy")
    hdfs.open_output_stream(f"{folder}/moved").close()
    hdfs.move(f"{folder}/copy", f"{folder}/moved")
    listed = hdfs.get_file_info(fs.FileSelector(folder, recursive=True))
    assert {info.path: info.size for info in listed} == {
        f"{folder}/a b": None,
        path: len(data),
        f"{folder}/empty": None,
        f"{folder}/moved": len(data),
    }
    hdfs.delete_file(f"{folder}/moved")
    assert hdfs.get_file_info(f"{folder}/moved").type == fs.FileType.NotFound
    with pytest.raises(FileNotFoundError):
        hdfs.open_input_file(f"{folder}/moved")
    stranger = fs.HadoopFileSystem("default", user="stranger")
    with pytest.raises(PermissionError):
        stranger.create_dir(f"{folder}/denied")
    hdfs.delete_dir_contents(folder)
    assert hdfs.get_file_info(fs.FileSelector(folder)) == []


def count_rows(uri):
    return ds.dataset(uri).count_rows()


def datasets(hdfs, folder):
    rows = range(200_000)
    table = pa.table({"id": rows, "text": map(str, rows), "part": [str(i % 7) + "x" for i in rows]})
    pq.write_to_dataset(table, folder, partition_cols=["part"], filesystem=hdfs)
    dataset = ds.dataset(folder, filesystem=hdfs, partitioning="hive")
    assert len(dataset.files) == 7
    assert dataset.to_table().sort_by("id").equals(table)
    assert dataset.to_table(filter=ds.field("id") == 1234).to_pylist() == [
        {"id": 1234, "text": "1234", "part": "2x"}
    ]
    # By URI, and in a forked child, which a JVM would not survive.
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply(count_rows, [sys.argv[3] + folder]) == len(rows)


def forks(hdfs, folder):
    """The child leaves by the front door, so that all it has inherited is closed."""
    with hdfs.open_output_stream(f"{folder}/f") as out:
        out.write(b"before ")
        if os.fork() == 0:
            for use in (lambda: hdfs.create_dir(f"{folder}/d"), lambda: out.write(b"x"), out.close):
                with pytest.raises(OSError, match="Invalid argument"):
                    use()
            sys.exit()
        assert os.wait()[1] == 0
        out.write(b"after")
    assert hdfs.open_input_stream(f"{folder}/f").read() == b"before after"


if __name__ == "__main__":
    globals()[sys.argv[1]](fs.HadoopFileSystem("default"), sys.argv[2])
    mapped = Path("/proc/self/maps").read_text()
    assert "/libhdfs.so" in mapped
    assert "libjvm" not in mapped
    assert "libjava" not in mapped
