import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import java.util.Base64;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.tools.CacheAdmin;
import org.apache.hadoop.hdfs.tools.CryptoAdmin;
import org.apache.hadoop.hdfs.tools.DFSAdmin;
import org.apache.hadoop.hdfs.tools.snapshot.LsSnapshot;
import org.apache.hadoop.hdfs.tools.snapshot.LsSnapshottableDir;
import org.apache.hadoop.hdfs.tools.snapshot.SnapshotDiff;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs many of Hadoop's commands in one JVM. Each line of the file holds a user, a command and its
 * words, with tabs between. Prints a line for each: the exit code, and both streams in base64.
 */
public final class Commands {
  private Commands() {}

  public static void main(String[] arguments) throws Exception {
    PrintStream report = System.out;
    for (String line : Files.readAllLines(Path.of(arguments[0]))) {
      String[] words = line.split("\t", -1);
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      ByteArrayOutputStream err = new ByteArrayOutputStream();
      System.setOut(new PrintStream(out, true, UTF_8));
      System.setErr(new PrintStream(err, true, UTF_8));
      PrivilegedExceptionAction<Integer> run =
          () ->
              ToolRunner.run(
                  new HdfsConfiguration(),
                  tool(words[1]),
                  Arrays.copyOfRange(words, 2, words.length));
      int status = UserGroupInformation.createRemoteUser(words[0]).doAs(run);
      report.println((status & 255) + " " + encoded(out) + " " + encoded(err));
    }
  }

  private static Tool tool(String name) {
    return switch (name) {
      case "dfs" -> new FsShell();
      case "dfsadmin" -> new DFSAdmin();
      case "lsSnapshot" -> new LsSnapshot();
      case "lsSnapshottableDir" -> new LsSnapshottableDir();
      case "snapshotDiff" -> new SnapshotDiff();
      case "crypto" -> new CryptoAdmin(null);
      case "cacheadmin" -> new CacheAdmin();
      default -> throw new IllegalArgumentException(name);
    };
  }

  private static String encoded(ByteArrayOutputStream stream) {
    return Base64.getEncoder().encodeToString(stream.toByteArray());
  }
}
