import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.SnapshotDiffReport;
import org.apache.hadoop.hdfs.protocol.SnapshotStatus;
import org.apache.hadoop.hdfs.protocol.SnapshottableDirectoryStatus;

/** Snapshots, their lists and their differences. */
final class SnapshotCalls {
  private SnapshotCalls() {}

  static void register(Map<String, Command> commands) {
    commands.put("allow-snapshot", Command.of(r -> r.fs().allowSnapshot(r.path())));
    commands.put("disallow-snapshot", Command.of(r -> r.fs().disallowSnapshot(r.path())));
    commands.put("create-snapshot", r -> List.of(r.fs().createSnapshot(r.path(), r.text(1)).toUri().getPath()));
    commands.put(
        "rename-snapshot", Command.of(r -> r.fs().renameSnapshot(r.path(), r.text(1), r.text(2))));
    commands.put("delete-snapshot", Command.of(r -> r.fs().deleteSnapshot(r.path(), r.text(1))));
    commands.put("snapshots", SnapshotCalls::snapshots);
    commands.put("snapshottable", SnapshotCalls::snapshottable);
    // The client asks in pages between two snapshots, and at once for the present.
    commands.put(
        "diff", r -> changes(r.fs().getSnapshotDiffReport(r.path(), r.text(1), r.text(2))));
  }

  private static List<?> changes(SnapshotDiffReport report) {
    return report.getDiffList().stream().map(Object::toString).sorted().toList();
  }

  private static List<?> snapshots(Command.Request request) throws IOException {
    SnapshotStatus[] found = request.fs().getSnapshotListing(request.path());
    return Arrays.stream(found == null ? new SnapshotStatus[0] : found)
        .map(entry -> describe(entry.getDirStatus(), entry.getFullPath()))
        .toList();
  }

  private static List<?> snapshottable(Command.Request request) throws IOException {
    SnapshottableDirectoryStatus[] found = request.fs().getSnapshottableDirListing();
    return Arrays.stream(found == null ? new SnapshottableDirectoryStatus[0] : found)
        .map(e -> "count=" + e.getSnapshotNumber() + " " + describe(e.getDirStatus(), e.getFullPath()))
        .toList();
  }

  /** Apache fills in little else here. */
  private static String describe(HdfsFileStatus status, Path path) {
    return String.join(
        " ",
        "mode=" + status.getPermission(),
        "owner=" + status.getOwner() + ":" + status.getGroup(),
        "modified=" + ListingCalls.time(status.getModificationTime()),
        "id=" + status.getFileId(),
        "path=" + path.toUri().getPath());
  }
}
