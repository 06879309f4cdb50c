"""A project of a user's own, around the program in examples/."""

import os
import subprocess

from peer.scratch import clean_environment


def output_of(*words, env=None, cwd=None):
    """Of a command that must succeed."""
    done = subprocess.run(
        list(map(str, words)),
        env=clean_environment() | {key: str(value) for key, value in (env or {}).items()},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=3600,
    )
    assert done.returncode == 0, f"{words}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def build_project(source, build, *options):
    output_of("cmake", "-S", source, "-B", build, "-G", "Ninja", *options)
    output_of("cmake", "--build", build, "--parallel", len(os.sched_getaffinity(0)))


def check_example(program, hdfs, **variables):
    env = variables | {"HADOOP_CONF_DIR": hdfs.cluster.directory / "conf"}
    assert output_of(program, env=env) == "Weft!\n"
