import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/**
 * Makes, writes and reads files. The `raw-` commands go below the client's own check of names.
 *
 * <p>`put` and `extend` take a path, a seed, a length and options. With `hold=NAME` they only open
 * the file, and `finish NAME` writes those bytes and closes it.
 */
final class FileCalls {
  private record Writing(FSDataOutputStream out, byte[] bytes) {
    void finish() throws IOException {
      try (out) {
        out.write(bytes);
      }
    }
  }

  private final Map<String, Writing> held = new HashMap<>();

  void register(Map<String, Command> commands) {
    commands.put("put", Command.of(r -> write(r, create(r))));
    commands.put("extend", Command.of(r -> write(r, append(r))));
    commands.put("finish", this::finish);
    commands.put("read", FileCalls::read);
    commands.put("mkdirs", r -> List.of(r.fs().mkdirs(r.path(), mode(r.text(1)))));
    commands.put("mkdir", r -> List.of(r.fs().mkdir(r.path(), mode(r.text(1)))));
    commands.put("raw-mkdirs", r -> List.of(r.fs().getClient().mkdirs(r.text(0), null, true)));
    commands.put("raw-put", Command.of(r -> r.fs().getClient().create(r.text(0), false).close()));
    commands.put("raw-delete", r -> List.of(r.fs().getClient().delete(r.text(0), false)));
    commands.put(
        "raw-rename",
        Command.of(r -> r.fs().getClient().rename(r.text(0), r.text(1), Options.Rename.NONE)));
  }

  private static FsPermission mode(String octal) {
    return new FsPermission(Short.parseShort(octal, 8));
  }

  private static Map<String, String> options(Command.Request request) {
    Map<String, String> options = new HashMap<>();
    for (String option : request.arguments().subList(3, request.arguments().size())) {
      String[] pair = option.split("=", 2);
      options.put(pair[0], pair[pair.length - 1]);
    }
    return options;
  }

  private static FSDataOutputStream create(Command.Request request) throws IOException {
    DistributedFileSystem.HdfsDataOutputStreamBuilder file =
        request.fs().createFile(request.path()).overwrite(false);
    options(request)
        .forEach(
            (name, value) -> {
              switch (name) {
                case "parents" -> file.recursive();
                case "overwrite" -> file.overwrite(true);
                case "replicate" -> file.replicate();
                case "mode" -> file.permission(mode(value));
                case "replicas" -> file.replication(Short.parseShort(value));
                case "block" -> file.blockSize(Long.parseLong(value));
                case "ec" -> file.ecPolicyName(value);
                case "storage" -> file.storagePolicyName(value);
                case "hold" -> {}
                default -> throw new IllegalStateException("unknown option " + name);
              }
            });
    return file.build();
  }

  private static FSDataOutputStream append(Command.Request request) throws IOException {
    var file = request.fs().appendFile(request.path());
    return (options(request).containsKey("new-block") ? file.newBlock() : file).build();
  }

  private void write(Command.Request request, FSDataOutputStream out) throws IOException {
    var writing = new Writing(out, Pattern.bytes(request.number(1), 0, request.integer(2)));
    String name = options(request).get("hold");
    if (name == null) {
      writing.finish();
    } else {
      held.put(request.fs().getUri() + name, writing);
    }
  }

  private List<?> finish(Command.Request request) throws IOException {
    Writing writing = held.remove(request.fs().getUri() + request.text(0));
    if (writing != null) {
      writing.finish();
    }
    return List.of(writing != null);
  }

  private static List<?> read(Command.Request request) throws IOException {
    try (FSDataInputStream in = request.fs().open(request.path())) {
      byte[] bytes = in.readAllBytes();
      var crc = new CRC32();
      crc.update(bytes);
      return List.of("length=" + bytes.length, "crc=" + crc.getValue());
    }
  }
}
