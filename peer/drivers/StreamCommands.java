import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream.SyncFlag;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;

/** Commands on streams that stay open between requests. */
final class StreamCommands {
  private static final int RECORD_BYTES = 1 << 10;

  /** Each client has its own stream on a file. */
  private record Key(FileSystem fs, Path path) {
    Key(Command.Request request) {
      this(request.fs(), request.path());
    }
  }

  private final Map<Key, FSDataOutputStream> writers = new HashMap<>();
  private final Map<Key, Long> followed = new HashMap<>();

  void register(Map<String, Command> commands) {
    commands.put("create", Command.of(r -> writers.put(new Key(r), DataCommands.create(r))));
    commands.put("append", Command.of(r -> writers.put(new Key(r), append(r))));
    commands.put("write", Command.of(this::write));
    commands.put("hflush", Command.of(r -> writers.get(new Key(r)).hflush()));
    commands.put("hsync", Command.of(this::hsync));
    commands.put("flushes", Command.of(this::flushes));
    commands.put("pipeline", this::pipeline);
    commands.put("close", Command.of(r -> writers.remove(new Key(r)).close()));
    commands.put("follow", this::follow);
  }

  private static FSDataOutputStream append(Command.Request request) throws IOException {
    var builder = request.fs().appendFile(request.path());
    return (request.has(1) ? builder.newBlock() : builder).build();
  }

  private void write(Command.Request request) throws IOException {
    FSDataOutputStream out = writers.get(new Key(request));
    long offset = out.getPos() + (request.has(3) ? request.number(3) : 0);
    out.write(Pattern.bytes(request.number(1), offset, request.integer(2)));
  }

  private void hsync(Command.Request request) throws IOException {
    var out = (HdfsDataOutputStream) writers.get(new Key(request));
    out.hsync(request.has(1) ? EnumSet.of(SyncFlag.UPDATE_LENGTH) : EnumSet.noneOf(SyncFlag.class));
  }

  private void flushes(Command.Request request) throws IOException {
    FSDataOutputStream out = writers.get(new Key(request));
    long seed = request.number(1);
    boolean sync = request.text(2).equals("hsync");
    for (long left = request.number(3); left > 0; left--) {
      out.write(Pattern.bytes(seed, out.getPos(), RECORD_BYTES));
      if (sync) {
        out.hsync();
      } else {
        out.hflush();
      }
    }
  }

  private List<?> pipeline(Command.Request request) {
    var out = (DFSOutputStream) writers.get(new Key(request)).getWrappedStream();
    return Arrays.stream(out.getPipeline()).map(DatanodeInfo::getXferAddr).toList();
  }

  /** Hadoop's streams keep the length that they found, so a follower opens the file again. */
  private List<?> follow(Command.Request request) throws IOException {
    long offset = followed.getOrDefault(new Key(request), 0L);
    try (FSDataInputStream in = request.fs().open(request.path())) {
      in.seek(offset);
      Pattern.compare(ByteBuffer.wrap(in.readAllBytes()), request.number(1), offset);
      followed.put(new Key(request), in.getPos());
      return List.of(in.getPos());
    }
  }
}
