"""A Spark application's two lives. `first` writes tables and hangs in the middle of a stream.

`second` ends that stream, and writes what its queries find to found.json.
"""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession

SALES = "SELECT id, id * 3 AS amount, concat('shop', id % 3) AS shop FROM range(3000)"
STATEMENTS = [
    "CREATE TABLE hive_sales (id BIGINT, amount BIGINT) PARTITIONED BY (shop STRING) STORED AS ORC",
    "INSERT INTO hive_sales PARTITION (shop) SELECT * FROM sales",
    "INSERT OVERWRITE TABLE hive_sales PARTITION (shop = 'shop1') VALUES (1, 7)",
    "ALTER TABLE hive_sales DROP PARTITION (shop = 'shop2')",
    "ALTER TABLE hive_sales RENAME TO hive_renamed",
    "CREATE TABLE ice.db.sales USING iceberg PARTITIONED BY (shop) AS SELECT * FROM sales",
    "ALTER TABLE ice.db.sales CREATE TAG loaded",
    "DELETE FROM ice.db.sales WHERE id >= 2000",
    "UPDATE ice.db.sales SET amount = 1 WHERE shop = 'shop0'",
]
TOTALS = "SELECT shop, count(*), sum(amount) FROM {} GROUP BY shop ORDER BY shop"
QUERIES = {
    "parquet": TOTALS.format("parquet.`/warehouse/parquet`"),
    "parquet-row": "SELECT amount FROM parquet.`/warehouse/parquet`"
    " WHERE shop = 'shop1' AND id = 1234",
    "hive": TOTALS.format("hive_renamed"),
    "iceberg": TOTALS.format("ice.db.sales"),
    "iceberg-then": TOTALS.format("ice.db.sales VERSION AS OF 'loaded'"),
    "stream": "SELECT id FROM parquet.`/warehouse/stream` ORDER BY id",
}


def write_tables(spark):
    sales = spark.sql(SALES)
    sales.createTempView("sales")
    sales.write.partitionBy("shop").parquet("/warehouse/parquet")
    replacement = sales.where("shop = 'shop2' AND id < 30").write.partitionBy("shop")
    replacement.option("partitionOverwriteMode", "dynamic").parquet(
        "/warehouse/parquet", mode="overwrite"
    )
    for statement in STATEMENTS:
        spark.sql(statement)


def stream(spark, column):
    """Copies the input's distinct numbers, a file at a time. Its state is in the checkpoint."""
    numbers = spark.readStream.schema("id LONG").option("maxFilesPerTrigger", 1).csv("/input")
    writer = numbers.dropDuplicates().selectExpr(f"{column} AS id").writeStream
    writer.option("checkpointLocation", "/checkpoint").trigger(availableNow=True)
    writer.start("/warehouse/stream", format="parquet").awaitTermination()


def main(life, hanging_id):
    spark = SparkSession.builder.enableHiveSupport().getOrCreate()
    if life == "first":
        write_tables(spark)
        Path("streaming").touch()
        hang = "length(reflect('java.lang.Thread', 'sleep', 3600000L))"
        stream(spark, f"if(id = {hanging_id}, {hang}, id)")
    else:
        stream(spark, "id")
        found = {name: spark.sql(query).collect() for name, query in QUERIES.items()}
        Path("found.json").write_text(json.dumps(found))
    spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
