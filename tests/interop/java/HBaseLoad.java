import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Puts rows until the file `stop` exists, and notes each acknowledged key in the file
 * `acknowledged`. Then it writes what a scan finds to the file `scanned`.
 */
public final class HBaseLoad {
  private static final TableName TABLE = TableName.valueOf("load");
  private static final byte[] FAMILY = Bytes.toBytes("family");
  private static final byte[] COLUMN = Bytes.toBytes("column");
  private static final int THREADS = 4;
  // Keeps the rows far fewer than would make the region server flush them.
  private static final int PAUSE_MILLISECONDS = 4;
  // A value is its key so many times, which ends the log's packets inside checksum chunks.
  private static final int REPEATS = 37;

  public static void main(String[] arguments) throws Exception {
    try (Connection connection = ConnectionFactory.createConnection(HBaseConfiguration.create());
        Admin admin = connection.getAdmin()) {
      admin.createTable(
          TableDescriptorBuilder.newBuilder(TABLE)
              .setColumnFamily(ColumnFamilyDescriptorBuilder.of(FAMILY))
              .build());
      load(connection);
      admin.flush(TABLE);
      scan(connection);
    } catch (Exception failure) {
      failure.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  private static void load(Connection connection) throws Exception {
    AtomicLong numbers = new AtomicLong();
    try (PrintStream acknowledged = new PrintStream("acknowledged")) {
      Callable<Void> writer = () -> write(connection, numbers, acknowledged);
      for (Future<Void> done :
          Executors.newFixedThreadPool(THREADS).invokeAll(Collections.nCopies(THREADS, writer))) {
        done.get();
      }
    }
  }

  private static Void write(Connection connection, AtomicLong numbers, PrintStream acknowledged)
      throws IOException, InterruptedException {
    try (Table table = connection.getTable(TABLE)) {
      while (!Files.exists(Path.of("stop"))) {
        long number = numbers.getAndIncrement();
        String key = "row-" + number;
        table.put(
            new Put(Bytes.toBytes(key))
                .addColumn(FAMILY, COLUMN, Bytes.toBytes(key.repeat(REPEATS)))
                .setDurability(number % 10 == 0 ? Durability.FSYNC_WAL : Durability.USE_DEFAULT));
        acknowledged.println(key);
        Thread.sleep(PAUSE_MILLISECONDS);
      }
    }
    return null;
  }

  private static void scan(Connection connection) throws IOException {
    try (Table table = connection.getTable(TABLE);
        ResultScanner rows = table.getScanner(new Scan());
        PrintStream scanned = new PrintStream("scanned")) {
      for (Result row : rows) {
        scanned.println(Bytes.toString(row.getRow()) + " " + Bytes.toString(row.value()));
      }
    }
  }
}
