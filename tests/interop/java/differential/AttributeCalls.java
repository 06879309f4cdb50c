import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.ContentSummary;
import org.apache.hadoop.fs.QuotaUsage;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.fs.XAttrSetFlag;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.AclStatus;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;

/** Owners, ACLs, extended attributes, quotas and policies. An empty argument stands for null. */
final class AttributeCalls {
  private AttributeCalls() {}

  static void register(Map<String, Command> commands) {
    Map<String, Command.Action> actions =
        Map.ofEntries(
            action("chown", r -> r.fs().setOwner(r.path(), orNull(r, 1), orNull(r, 2))),
            action("set-times", r -> r.fs().setTimes(r.path(), r.number(1), r.number(2))),
            action("access", r -> r.fs().access(r.path(), FsAction.getFsAction(r.text(1)))),
            action("set-acl", r -> r.fs().setAcl(r.path(), entries(r, true))),
            action("modify-acl", r -> r.fs().modifyAclEntries(r.path(), entries(r, true))),
            action("remove-acl-entries", r -> r.fs().removeAclEntries(r.path(), entries(r, false))),
            action("remove-default-acl", r -> r.fs().removeDefaultAcl(r.path())),
            action("remove-acl", r -> r.fs().removeAcl(r.path())),
            action("set-xattr", AttributeCalls::setXattr),
            action("remove-xattr", r -> r.fs().removeXAttr(r.path(), r.text(1))),
            action("set-quota", r -> r.fs().setQuota(r.path(), r.number(1), r.number(2))),
            action("set-type-quota", AttributeCalls::setTypeQuota),
            action("set-storage-policy", r -> r.fs().setStoragePolicy(r.path(), r.text(1))),
            action("unset-storage-policy", r -> r.fs().unsetStoragePolicy(r.path())),
            action("set-ec-policy", r -> r.fs().setErasureCodingPolicy(r.path(), orNull(r, 1))),
            action("unset-ec-policy", r -> r.fs().unsetErasureCodingPolicy(r.path())));
    actions.forEach((name, action) -> commands.put(name, Command.of(action)));
    commands.put(
        "set-replication", r -> List.of(r.fs().setReplication(r.path(), (short) r.integer(1))));
    commands.put("acl", AttributeCalls::acl);
    commands.put("xattr", r -> List.of(text(r.fs().getXAttr(r.path(), r.text(1)))));
    commands.put("xattrs", AttributeCalls::xattrs);
    commands.put("xattr-names", r -> r.fs().listXAttrs(r.path()).stream().sorted().toList());
    commands.put("quota", r -> usage(r.fs().getQuotaUsage(r.path())));
    commands.put("summary", r -> summary(r.fs().getContentSummary(r.path())));
    commands.put("storage-policy", r -> List.of("" + r.fs().getStoragePolicy(r.path())));
    commands.put("ec-policy", r -> List.of(name(r.fs().getErasureCodingPolicy(r.path()))));
  }

  static String orNull(Command.Request request, int i) {
    return request.text(i).isEmpty() ? null : request.text(i);
  }

  static String name(ErasureCodingPolicy policy) {
    return policy == null ? "none" : policy.getName();
  }

  private static Map.Entry<String, Command.Action> action(String name, Command.Action action) {
    return Map.entry(name, action);
  }

  private static List<AclEntry> entries(Command.Request request, boolean withPermissions) {
    return AclEntry.parseAclSpec(request.text(1), withPermissions);
  }

  private static List<?> acl(Command.Request request) throws IOException {
    AclStatus acl = request.fs().getAclStatus(request.path());
    return List.of(acl, "" + acl.getPermission());
  }

  private static void setXattr(Command.Request request) throws IOException {
    var flags = EnumSet.noneOf(XAttrSetFlag.class);
    request.arguments().stream().skip(3).map(XAttrSetFlag::valueOf).forEach(flags::add);
    byte[] value = request.text(2).isEmpty() ? null : request.text(2).getBytes("UTF-8");
    request.fs().setXAttr(request.path(), request.text(1), value, flags);
  }

  private static String text(byte[] value) {
    return value == null ? "null" : new String(value, StandardCharsets.UTF_8);
  }

  private static List<?> xattrs(Command.Request request) throws IOException {
    List<String> names = request.arguments().stream().skip(1).toList();
    Map<String, byte[]> found =
        names.isEmpty()
            ? request.fs().getXAttrs(request.path())
            : request.fs().getXAttrs(request.path(), names);
    return found.keySet().stream().sorted().map(key -> key + "=" + text(found.get(key))).toList();
  }

  private static void setTypeQuota(Command.Request request) throws IOException {
    var type = StorageType.valueOf(request.text(1));
    request.fs().setQuotaByStorageType(request.path(), type, request.number(2));
  }

  private static List<String> usage(QuotaUsage usage) {
    List<String> fields = new ArrayList<>();
    fields.add("names=" + usage.getFileAndDirectoryCount() + "/" + usage.getQuota());
    fields.add("space=" + usage.getSpaceConsumed() + "/" + usage.getSpaceQuota());
    for (StorageType type : StorageType.getTypesSupportingQuota()) {
      fields.add(type + "=" + usage.getTypeConsumed(type) + "/" + usage.getTypeQuota(type));
    }
    return fields;
  }

  private static List<String> summary(ContentSummary sum) {
    List<String> fields = usage(sum);
    fields.addAll(
        Arrays.asList(
            "directories=" + sum.getDirectoryCount(),
            "files=" + sum.getFileCount(),
            "length=" + sum.getLength(),
            "snapshot-directories=" + sum.getSnapshotDirectoryCount(),
            "snapshot-files=" + sum.getSnapshotFileCount(),
            "snapshot-length=" + sum.getSnapshotLength(),
            "snapshot-space=" + sum.getSnapshotSpaceConsumed(),
            "ec=" + sum.getErasureCodingPolicy()));
    return fields;
  }
}
