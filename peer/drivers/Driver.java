import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.ipc.RemoteException;

/**
 * Answers the line protocol of peer/README.md with Hadoop's unmodified client. Its arguments are
 * KEY=VALUE settings, which win over the site files.
 */
public final class Driver {
  private final String[] settings;
  private final Map<List<String>, DistributedFileSystem> clients = new HashMap<>();
  private final Map<String, Command> commands = new HashMap<>();

  private Driver(String[] settings) {
    this.settings = settings;
    new DataCommands().register(commands);
    new StreamCommands().register(commands);
    NamespaceCommands.register(commands);
    ShellCommands.register(commands);
  }

  public static void main(String[] settings) throws IOException {
    serve(settings, Map.of());
  }

  /** `more` adds to the commands, or replaces some. */
  static void serve(String[] settings, Map<String, Command> more) throws IOException {
    var driver = new Driver(settings);
    driver.commands.putAll(more);
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
    for (String line; (line = in.readLine()) != null; ) {
      out.println(driver.answer(List.of(line.split("\t", -1))));
      out.flush();
    }
    // Streams that a failed test left open would otherwise retry on the way out.
    Runtime.getRuntime().halt(0);
  }

  private String answer(List<String> fields) {
    try {
      Command command = commands.get(fields.get(2));
      if (command == null) {
        throw new IllegalArgumentException("unknown command " + fields.get(2));
      }
      // Hadoop fixes the kind of checksum when it makes the client.
      String mode = fields.get(2).equals("checksum") ? fields.get(4) : "MD5MD5CRC";
      DistributedFileSystem fs = connect(fields.get(0), fields.get(1), mode);
      return line("ok", command.run(new Command.Request(fs, fields.subList(3, fields.size()))));
    } catch (RemoteException failure) {
      return line("error", List.of("remote " + failure.getClassName(), "" + failure.getMessage()));
    } catch (Exception failure) {
      failure.printStackTrace();
      return line("error", List.of(failure.getClass().getName(), "" + failure.getMessage()));
    }
  }

  private static String line(String status, List<?> fields) {
    var line = new StringBuilder(status);
    fields.forEach(field -> line.append('\t').append(("" + field).replaceAll("\\p{Cntrl}", " ")));
    return line.toString();
  }

  private DistributedFileSystem connect(String directory, String user, String checksumMode)
      throws IOException, InterruptedException {
    List<String> key = List.of(directory, user, checksumMode);
    if (!clients.containsKey(key)) {
      Configuration conf = new HdfsConfiguration();
      conf.addResource(new Path(directory, "core-site.xml"));
      conf.addResource(new Path(directory, "hdfs-site.xml"));
      conf.set("dfs.checksum.combine.mode", checksumMode);
      for (String setting : settings) {
        String[] pair = setting.split("=", 2);
        conf.set(pair[0], pair[1]);
      }
      var uri = FileSystem.getDefaultUri(conf);
      FileSystem fs = FileSystem.newInstance(uri, conf, user.isEmpty() ? null : user);
      clients.put(key, (DistributedFileSystem) fs);
    }
    return clients.get(key);
  }
}
