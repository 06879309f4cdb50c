"""Where Weft differs from Apache HDFS on purpose."""


def excused(call, apache, weft, history):
    return False
