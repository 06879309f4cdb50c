import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.UndeclaredThrowableException;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DFSInotifyEventInputStream;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.inotify.Event;
import org.apache.hadoop.hdfs.inotify.EventBatch;
import org.apache.hadoop.hdfs.protocol.CacheDirectiveInfo;
import org.apache.hadoop.hdfs.protocol.CachePoolInfo;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.ReencryptAction;
import org.apache.hadoop.hdfs.protocol.OpenFilesIterator.OpenFilesType;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.ClientNamenodeProtocol;
import org.apache.hadoop.hdfs.web.resources.DeleteOpParam;
import org.apache.hadoop.hdfs.web.resources.GetOpParam;
import org.apache.hadoop.hdfs.web.resources.HttpOpParam;
import org.apache.hadoop.hdfs.web.resources.PostOpParam;
import org.apache.hadoop.hdfs.web.resources.PutOpParam;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.UserGroupInformation;

/** Runs the parts that its arguments name. Each line that it prints starts with its part. */
public final class AccessProbe {
  private interface Step {
    void run() throws Exception;
  }

  private static DistributedFileSystem fs;
  private static String part;

  private AccessProbe() {}

  public static void main(String[] parts) throws Exception {
    fs = connect();
    for (String name : parts) {
      part = name;
      switch (name) {
        case "events" -> events();
        case "follow" -> follow();
        case "proxies" -> proxies();
        case "listings" -> listings();
        case "absent" -> absent();
        case "audited" -> audited();
        case "refusals" -> refusals();
        case "methods" -> ClientNamenodeProtocol.getDescriptor().getMethods().forEach(
            method -> say(method.getName()));
        case "operations" -> operations();
        default -> throw new IllegalArgumentException(name);
      }
    }
    System.exit(0);
  }

  private static DistributedFileSystem connect() throws IOException {
    return (DistributedFileSystem) FileSystem.newInstance(new HdfsConfiguration());
  }

  private static void say(Object line) {
    System.out.println(part + "\t" + line);
  }

  private static String failure(Throwable thrown) {
    Throwable cause = thrown instanceof UndeclaredThrowableException ? thrown.getCause() : thrown;
    String name =
        cause instanceof RemoteException remote ? remote.getClassName() : cause.getClass().getName();
    // Apache's messages go on with a stack trace.
    return name + ": " + String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
  }

  private static void ask(String label, Callable<Object> question) {
    try {
      say(label + " " + question.call());
    } catch (Exception thrown) {
      say(label + " " + failure(thrown));
    }
  }

  private static void attempt(String label, Step step) {
    ask(
        label,
        () -> {
          step.run();
          return "done";
        });
  }

  private static <T> List<T> all(RemoteIterator<T> items) throws IOException {
    List<T> list = new ArrayList<>();
    while (items.hasNext()) {
      list.add(items.next());
    }
    return list;
  }

  private static void fill(OutputStream stream, int bytes) throws IOException {
    try (stream) {
      stream.write(new byte[bytes]);
    }
  }

  private static List<AclEntry> acl(String spec) {
    return AclEntry.parseAclSpec(spec, true);
  }

  private static void events() throws Exception {
    DFSInotifyEventInputStream stream = fs.getInotifyEventStream();
    Path folder = new Path("/events/a");
    Path file = new Path(folder, "file");
    Path other = new Path(folder, "other");
    fs.mkdirs(folder);
    fill(fs.create(file, false), 10);
    fill(fs.create(file, true), 20);
    fill(fs.append(file), 5);
    fill(fs.append(file, EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK), 4096, null), 5);
    fs.truncate(file, 25);
    fs.setReplication(file, (short) 2);
    fs.setTimes(file, 1000, -1);
    fs.setPermission(file, new FsPermission((short) 0640));
    fs.setOwner(file, "ann", null);
    fs.setOwner(file, null, "staff");
    fs.modifyAclEntries(folder, acl("user:bob:r-x,default:group:staff:rwx"));
    fill(fs.create(other), 7);
    fs.removeDefaultAcl(folder);
    fs.removeAcl(folder);
    fs.setXAttr(file, "user.colour", new byte[] {1, 2});
    fs.removeXAttr(file, "user.colour");
    fs.concat(file, new Path[] {other});
    fs.rename(file, folder.getParent());
    fs.rename(folder, new Path("/events/b"), Options.Rename.NONE);
    fs.delete(folder.getParent(), true);
    String last = "";
    while (!last.startsWith("UnlinkEvent [path=/events,")) {
      for (Event event : stream.take().getEvents()) {
        last = event.toString().replaceAll("=\\d{13}\\b", "=TIME");
        say(last);
      }
    }
  }

  /** Tells what is created, until something is deleted. */
  private static void follow() throws Exception {
    DFSInotifyEventInputStream stream = fs.getInotifyEventStream();
    say("ready");
    while (true) {
      EventBatch batch = stream.take();
      for (Event event : batch.getEvents()) {
        if (!(event instanceof Event.CreateEvent created)) {
          return;
        }
        say(created.getPath());
      }
    }
  }

  private static void proxies() throws Exception {
    Path folder = new Path("/proxies");
    fs.mkdirs(folder);
    fs.setPermission(folder, new FsPermission((short) 0777));
    for (String real : List.of("oozie", "hive", "remote", "eve")) {
      for (String user : List.of("ann", "bob")) {
        PrivilegedExceptionAction<Object> act =
            () -> {
              try (FileSystem theirs = connect()) {
                Path made = new Path(folder, real + "-" + user);
                theirs.mkdirs(made);
                return theirs.getFileStatus(made).getOwner();
              }
            };
        UserGroupInformation proxy =
            UserGroupInformation.createProxyUser(user, UserGroupInformation.createRemoteUser(real));
        ask(real + " as " + user, () -> proxy.doAs(act));
      }
    }
  }

  private static void listings() throws Exception {
    for (String name : List.of("d/a", "d/b", "d/c", "d/d", "closed/x", "e/y")) {
      fill(fs.create(new Path("/listings/" + name)), name.equals("e/y") ? 1 : 0);
    }
    fs.mkdirs(new Path("/listings/empty"));
    fs.setPermission(new Path("/listings/closed"), new FsPermission((short) 0700));
    fs.allowSnapshot(new Path("/listings/d"));
    fs.createSnapshot(new Path("/listings/d"), "s");
    fs.delete(new Path("/listings/d/a"), false);
    List<Path> paths =
        Stream.of("empty", "d", "none", "closed", "e/y", "d/.snapshot/s", "d/.snapshot")
            .map(name -> new Path("/listings/" + name))
            .toList();
    PrivilegedExceptionAction<DistributedFileSystem> open = AccessProbe::connect;
    try (var anns = UserGroupInformation.createRemoteUser("ann").doAs(open)) {
      for (var listing : all(anns.batchedListStatusIterator(paths))) {
        try {
          for (FileStatus status : listing.get()) {
            say(listing.getListedPath() + " has " + status.getPath().toUri().getPath());
          }
        } catch (IOException thrown) {
          say(listing.getListedPath() + " " + failure(thrown));
        }
      }
      var located = all(anns.batchedListLocatedStatusIterator(paths.subList(4, 5)));
      say("blocks " + located.get(0).get().get(0).getBlockLocations().length);
    }
    List<Path> many = Stream.generate(() -> paths.get(0)).limit(101).toList();
    attempt("many", () -> all(fs.batchedListStatusIterator(many)));
  }

  private static void absent() throws Exception {
    Path root = new Path("/");
    ClientProtocol calls = fs.getClient().getNamenode();
    ask("zones", () -> all(fs.listEncryptionZones()));
    ask("reencryptions", () -> all(fs.listReencryptionStatus()));
    ask("zone", () -> fs.getEZForPath(root));
    ask("root", () -> fs.getEnclosingRoot(new Path("/no/such/path")));
    ask("pools", () -> all(fs.listCachePools()));
    ask("directives", () -> all(fs.listCacheDirectives(null)));
    ask("key", calls::getDataEncryptionKey);
    ask("link", () -> calls.getLinkTarget("/"));
    ask("missing link", () -> calls.getLinkTarget("/none"));
  }

  /** Calls whose audit lines are compared. */
  private static void audited() throws Exception {
    Path folder = new Path("/audited");
    fs.mkdirs(folder);
    fs.setAcl(folder, acl("user::rwx,user:bob:rwx,group::---,other::---"));
    fs.removeAclEntries(folder, AclEntry.parseAclSpec("user:bob", false));
    fs.getAclStatus(folder);
    fs.setXAttr(folder, "user.a", new byte[1]);
    fs.getXAttrs(folder);
    fs.listXAttrs(folder);
    fs.setQuota(folder, 100, Long.MAX_VALUE);
    fs.setQuota(folder, Long.MAX_VALUE, 1L << 40);
    fs.setQuota(folder, -1, Long.MAX_VALUE);
    fs.setQuota(folder, Long.MAX_VALUE, -1);
    fs.getQuotaUsage(folder);
    fs.setStoragePolicy(folder, "COLD");
    fs.unsetStoragePolicy(folder);
    fs.allowSnapshot(folder);
    fs.createSnapshot(folder, "one");
    fs.renameSnapshot(folder, "one", "two");
    fs.getSnapshotDiffReport(folder, "two", "");
    fs.getSnapshotListing(folder);
    fs.deleteSnapshot(folder, "two");
    fs.disallowSnapshot(folder);
    PrivilegedExceptionAction<DistributedFileSystem> open = AccessProbe::connect;
    try (var anns = UserGroupInformation.createRemoteUser("ann").doAs(open)) {
      attempt("acl", () -> anns.removeAcl(folder));
      attempt("xattr", () -> anns.getXAttrs(folder));
      attempt("events", anns::getInotifyEventStream);
      attempt("zones", () -> all(anns.listEncryptionZones()));
      attempt("open files", () -> all(anns.listOpenFiles(EnumSet.of(OpenFilesType.ALL_OPEN_FILES), "/")));
    }
  }

  private static void operations() {
    Stream.<HttpOpParam.Op[]>of(
            GetOpParam.Op.values(),
            PutOpParam.Op.values(),
            PostOpParam.Op.values(),
            DeleteOpParam.Op.values())
        .flatMap(Stream::of)
        .filter(op -> !op.toString().equals("NULL"))
        .forEach(op -> say(op + " " + op.getType()));
  }

  private static void refusals() {
    Path root = new Path("/");
    ClientProtocol calls = fs.getClient().getNamenode();
    CacheDirectiveInfo directive = new CacheDirectiveInfo.Builder().setPath(root).setPool("p").build();
    attempt("encryption zones", () -> fs.createEncryptionZone(root, "key"));
    attempt("encryption zones", () -> fs.reencryptEncryptionZone(root, ReencryptAction.START));
    attempt("cache pools", () -> fs.addCachePool(new CachePoolInfo("p")));
    attempt("cache directives", () -> fs.addCacheDirective(directive));
    attempt("symbolic links", () -> calls.createSymlink("/", "/l", FsPermission.getDefault(), true));
  }
}
