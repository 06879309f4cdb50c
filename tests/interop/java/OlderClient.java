import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Uses only what Hadoop 2.10 has. A request is a command, a path and arguments, with tabs between;
 * replies are those of the peer's drivers. Bytes come from and go to local files.
 */
public final class OlderClient {
  private OlderClient() {}

  public static void main(String[] unused) throws IOException {
    var conf = new Configuration();
    conf.setInt("dfs.client.retry.window.base", 10);
    FileSystem fs = FileSystem.get(conf);
    var in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = in.readLine()) != null; ) {
      List<String> reply = new ArrayList<>(List.of("ok"));
      try {
        answer(fs, line.split("\t"), reply);
      } catch (IOException failure) {
        String message = ("" + failure.getMessage()).replaceAll("\\s", " ");
        reply = List.of("error", failure.getClass().getName(), message);
      }
      System.out.write((String.join("\t", reply) + "\n").getBytes("UTF-8"));
      System.out.flush();
    }
  }

  private static void answer(FileSystem fs, String[] words, List<String> reply) throws IOException {
    var path = new Path(words[1]);
    switch (words[0]) {
      case "write", "append" -> {
        try (OutputStream out = words[0].equals("write") ? fs.create(path) : fs.append(path)) {
          Files.copy(Paths.get(words[2]), out);
        }
      }
      case "read" -> {
        try (FSDataInputStream in = fs.open(path)) {
          in.seek(Long.parseLong(words[3]));
          Files.write(Paths.get(words[2]), in.readAllBytes());
        }
      }
      case "list" -> {
        for (FileStatus entry : fs.listStatus(path)) {
          reply.add(entry.getLen() + " " + entry.getPath().getName());
        }
      }
      case "rename" -> fs.rename(path, new Path(words[2]));
      case "delete" -> fs.delete(path, true);
      default -> throw new IllegalArgumentException("unknown command " + words[0]);
    }
  }
}
