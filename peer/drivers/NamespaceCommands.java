import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.ContentSummary;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.AddErasureCodingPolicyResponse;
import org.apache.hadoop.hdfs.protocol.CachePoolInfo;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.io.erasurecode.ECSchema;

/** Commands that the NameNode alone answers. */
final class NamespaceCommands {
  private NamespaceCommands() {}

  static void register(Map<String, Command> commands) {
    commands.put("stat", NamespaceCommands::stat);
    commands.put("remove", Command.of(NamespaceCommands::remove));
    commands.put("add-policy", NamespaceCommands::addPolicy);
    commands.put("enable-policy", Command.of(r -> r.fs().enableErasureCodingPolicy(r.text(0))));
    commands.put("set-policy", Command.of(r -> r.fs().setErasureCodingPolicy(r.path(), r.text(1))));
    commands.put("truncate", r -> List.of(r.fs().truncate(r.path(), r.number(1))));
    commands.put("concat", Command.of(NamespaceCommands::concat));
    commands.put("set-replication", Command.of(NamespaceCommands::setReplication));
    commands.put("recover-lease", r -> List.of(r.fs().recoverLease(r.path())));
    commands.put("is-closed", r -> List.of(r.fs().isFileClosed(r.path())));
    commands.put("mkdirs", r -> List.of(r.fs().mkdirs(r.path())));
    commands.put("mkdir", r -> List.of(r.fs().mkdir(r.path(), FsPermission.getDirDefault())));
    commands.put("touch", Command.of(r -> r.fs().create(r.path(), false).close()));
    commands.put("rename", r -> List.of(r.fs().rename(r.path(), new Path(r.text(1)))));
    commands.put("rename2", Command.of(NamespaceCommands::rename2));
    commands.put("delete", r -> List.of(r.fs().delete(r.path(), r.text(1).equals("recursive"))));
    commands.put("chmod", Command.of(NamespaceCommands::chmod));
    commands.put("chown", Command.of(r -> r.fs().setOwner(r.path(), r.text(1), r.text(2))));
    commands.put("set-times", NamespaceCommands::setTimes);
    commands.put("list", NamespaceCommands::list);
    commands.put("summary", NamespaceCommands::summary);
    commands.put("corrupt-files", NamespaceCommands::corruptFiles);
    commands.put(
        "add-cache-pool", Command.of(r -> r.fs().addCachePool(new CachePoolInfo(r.text(0)))));
  }

  private static List<?> stat(Command.Request request) throws IOException {
    FileStatus status = request.fs().getFileStatus(request.path());
    if (!status.isErasureCoded()) {
      return List.of(status.getLen(), status.getReplication());
    }
    return List.of(status.getLen(), request.fs().getErasureCodingPolicy(request.path()).getName());
  }

  private static void remove(Command.Request request) throws IOException {
    if (!request.fs().delete(request.path(), true)) {
      throw new IOException("could not remove " + request.path());
    }
  }

  private static void concat(Command.Request request) throws IOException {
    Path[] sources = request.arguments().stream().skip(1).map(Path::new).toArray(Path[]::new);
    request.fs().concat(request.path(), sources);
  }

  private static void setReplication(Command.Request request) throws IOException {
    if (!request.fs().setReplication(request.path(), Short.parseShort(request.text(1)))) {
      throw new IOException("could not set the replication of " + request.path());
    }
  }

  private static List<?> addPolicy(Command.Request request) throws IOException {
    var schema = new ECSchema(request.text(0), request.integer(1), request.integer(2));
    ErasureCodingPolicy[] policies = {new ErasureCodingPolicy(schema, request.integer(3))};
    AddErasureCodingPolicyResponse added = request.fs().addErasureCodingPolicies(policies)[0];
    if (!added.isSucceed()) {
      throw new IOException(added.getErrorMsg());
    }
    return List.of(added.getPolicy().getName());
  }

  private static void rename2(Command.Request request) throws IOException {
    var option = Options.Rename.valueOf(request.text(2));
    request.fs().rename(request.path(), new Path(request.text(1)), option);
  }

  private static void chmod(Command.Request request) throws IOException {
    var mode = new FsPermission(Short.parseShort(request.text(1), 8));
    request.fs().setPermission(request.path(), mode);
  }

  private static List<?> setTimes(Command.Request request) throws IOException {
    request.fs().setTimes(request.path(), request.number(1), request.number(2));
    FileStatus status = request.fs().getFileStatus(request.path());
    return List.of(status.getModificationTime(), status.getAccessTime());
  }

  private static List<?> list(Command.Request request) throws IOException {
    FileStatus[] entries = request.fs().listStatus(request.path());
    return Arrays.stream(entries).map(NamespaceCommands::describe).toList();
  }

  private static String describe(FileStatus entry) {
    return String.format(
        "%s%s %d %s %s %d %d %s",
        entry.isDirectory() ? "d" : "-",
        entry.getPermission(),
        entry.getReplication(),
        entry.getOwner(),
        entry.getGroup(),
        entry.getLen(),
        entry.getBlockSize(),
        entry.getPath().toUri().getPath());
  }

  private static List<?> corruptFiles(Command.Request request) throws IOException {
    List<Path> files = new ArrayList<>();
    for (var found = request.fs().listCorruptFileBlocks(request.path()); found.hasNext(); ) {
      files.add(found.next());
    }
    return files;
  }

  private static List<?> summary(Command.Request request) throws IOException {
    ContentSummary sum = request.fs().getContentSummary(request.path());
    return List.of(
        sum.getDirectoryCount(),
        sum.getFileCount(),
        sum.getLength(),
        sum.getSpaceConsumed(),
        sum.getQuota(),
        sum.getSpaceQuota());
  }
}
