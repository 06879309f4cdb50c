import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.client.HdfsDataInputStream;

/** Reads files as they change, and prints how many of each one's bytes came short-circuit. */
public final class LocalReads {
  private static final Random RANDOM = new Random(1);

  public static void main(String[] arguments) throws Exception {
    Configuration settings = new Configuration();
    // Evictions release their slots.
    settings.set("dfs.client.read.shortcircuit.streams.cache.size", "1");
    DistributedFileSystem fs = (DistributedFileSystem) FileSystem.get(settings);
    Path small = new Path("/small");
    Path large = new Path("/large");
    report("packed", fs, small, add(fs.create(small), new byte[0], 1000));
    byte[] contents = add(fs.create(large), new byte[0], 1_000_001);
    report("closed", fs, large, contents);

    fs.truncate(large, 500_001);
    while (!fs.isFileClosed(large)) {
      Thread.sleep(10);
    }
    contents = Arrays.copyOf(contents, 500_001);
    report("cut", fs, large, contents);
    contents = add(fs.append(large), contents, 700_000);
    report("appended", fs, large, contents);

    settings.setBoolean("dfs.client.read.shortcircuit", false);
    settings.setBoolean("dfs.client.domain.socket.data.traffic", true);
    settings.set("dfs.client.context", "by-socket");
    report("by-socket", FileSystem.newInstance(settings), large, contents);
  }

  private static byte[] add(FSDataOutputStream out, byte[] before, int count) throws IOException {
    byte[] more = new byte[count];
    RANDOM.nextBytes(more);
    try (out) {
      out.write(more);
    }
    byte[] all = Arrays.copyOf(before, before.length + count);
    System.arraycopy(more, 0, all, before.length, count);
    return all;
  }

  private static void report(String name, FileSystem fs, Path path, byte[] due) throws IOException {
    try (HdfsDataInputStream in = (HdfsDataInputStream) fs.open(path)) {
      if (!Arrays.equals(in.readAllBytes(), due)) {
        throw new IOException("wrong bytes when " + name);
      }
      System.out.println(name + " " + in.getReadStatistics().getTotalShortCircuitBytesRead());
    }
  }
}
