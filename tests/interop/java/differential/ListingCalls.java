import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.OpenFilesIterator.OpenFilesType;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.util.functional.FunctionRaisingIOE;

/** Statuses and listings. An entry is `KEY=VALUE ... path=PATH`. */
final class ListingCalls {
  /** Times that the test sets are earlier; later ones come from a NameNode's clock. */
  private static final long CLOCK_TIMES = 1_000_000_000;

  private static final long ROOT_ID = 16_385;

  private ListingCalls() {}

  static void register(Map<String, Command> commands) {
    commands.put("status", r -> List.of(describe(r.fs().getFileStatus(r.path()))));
    commands.put(
        "list", r -> Arrays.stream(r.fs().listStatus(r.path())).map(s -> describe(s)).toList());
    commands.put(
        "list-located",
        r ->
            each(
                r.fs().listLocatedStatus(r.path()),
                entry -> entry.getPath().getName() + " " + extents(entry.getBlockLocations())));
    commands.put(
        "blocks",
        r -> List.of(extents(r.fs().getFileBlockLocations(r.path(), r.number(1), r.number(2)))));
    commands.put("list-batched", ListingCalls::listBatched);
    commands.put("open-files", ListingCalls::openFiles);
    commands.put("tree", r -> tree(r.fs(), r.fs().getFileStatus(r.path()), new ArrayList<>()));
    commands.put("raw-status", r -> List.of(r.fs().getClient().getFileInfo(r.text(0)) != null));
    commands.put(
        "raw-list", r -> List.of(r.fs().getClient().listPaths(r.text(0), new byte[0]) != null));
  }

  static String describe(FileStatus status) {
    return describe((HdfsFileStatus) status, status.getPath());
  }

  private static String describe(HdfsFileStatus status, Path path) {
    return String.join(
        " ",
        "type=" + (status.isDirectory() ? "directory" : "file"),
        "mode=" + status.getPermission(),
        "acl=" + ((FileStatus) status).hasAcl(),
        "owner=" + status.getOwner() + ":" + status.getGroup(),
        "length=" + status.getLen(),
        "replicas=" + status.getReplication(),
        "block=" + status.getBlockSize(),
        "modified=" + time(status.getModificationTime()),
        "accessed=" + time(status.getAccessTime()),
        "id=" + status.getFileId(),
        "children=" + status.getChildrenNum(),
        "storage=" + status.getStoragePolicy(),
        "ec=" + AttributeCalls.name(status.getErasureCodingPolicy()),
        "snapshottable=" + isSnapshottable(status),
        "path=" + path.toUri().getPath());
  }

  /** Apache says so of its root, though it allows no snapshot there. */
  private static boolean isSnapshottable(HdfsFileStatus status) {
    return status.isSnapshotEnabled() && status.getFileId() != ROOT_ID;
  }

  static String time(long milliseconds) {
    return milliseconds < CLOCK_TIMES ? "" + milliseconds : "clock";
  }

  private static String extents(BlockLocation[] blocks) {
    return Arrays.stream(blocks).map(b -> b.getOffset() + "+" + b.getLength()).toList().toString();
  }

  private static <T> List<String> each(RemoteIterator<T> found, FunctionRaisingIOE<T, String> text)
      throws IOException {
    List<String> fields = new ArrayList<>();
    while (found.hasNext()) {
      fields.add(text.apply(found.next()));
    }
    return fields;
  }

  /** Where one page ends and the next begins is the server's choice, and is not shown. */
  private static List<?> listBatched(Command.Request request) throws IOException {
    List<Path> paths = request.arguments().stream().map(Path::new).toList();
    List<String> fields = new ArrayList<>();
    for (var pages = request.fs().batchedListStatusIterator(paths); pages.hasNext(); ) {
      var page = pages.next();
      try {
        page.get().forEach(entry -> fields.add(describe(entry)));
      } catch (IOException failure) {
        String kind =
            failure instanceof RemoteException remote
                ? remote.getClassName()
                : failure.getClass().getName();
        fields.add(kind + " " + page.getListedPath());
      }
    }
    return fields;
  }

  private static List<?> openFiles(Command.Request request) throws IOException {
    var all = EnumSet.of(OpenFilesType.ALL_OPEN_FILES);
    return each(request.fs().listOpenFiles(all, request.text(0)), entry -> entry.getFilePath());
  }

  /** Everything from there down, the snapshots too. */
  private static List<String> tree(DistributedFileSystem fs, FileStatus top, List<String> entries)
      throws IOException {
    entries.add(describe(top));
    List<Path> folders = new ArrayList<>(top.isDirectory() ? List.of(top.getPath()) : List.of());
    if (isSnapshottable((HdfsFileStatus) top) && !top.getPath().toString().contains("/.snapshot/")) {
      folders.add(new Path(top.getPath(), ".snapshot"));
    }
    for (Path folder : folders) {
      for (FileStatus child : fs.listStatus(folder)) {
        tree(fs, child, entries);
      }
    }
    return entries;
  }
}
