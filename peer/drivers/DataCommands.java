import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileChecksum;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.hdfs.protocol.LocatedStripedBlock;
import org.apache.hadoop.io.erasurecode.CodecUtil;
import org.apache.hadoop.io.erasurecode.ErasureCoderOptions;

/** Commands that write, read and locate whole files. */
final class DataCommands {
  private static final int SMALL_FILE_BYTES = 64 << 10;
  private static final int SMALL_READ_BYTES = 4 << 10;

  private final byte[] load = Pattern.bytes(Pattern.LOAD_SEED, 0, Pattern.LOAD_BYTES);
  private final ByteBuffer sink = ByteBuffer.allocateDirect((1 << 20) + 4096).alignedSlice(4096);

  void register(Map<String, Command> commands) {
    commands.put("verify", r -> readAll(r, r.integer(2), OptionalLong.of(r.number(1))));
    commands.put("verify-at", DataCommands::verifyAt);
    commands.put("locate", DataCommands::locate);
    commands.put("checksum", DataCommands::checksum);
    commands.put("pour", Command.of(r -> pour(create(r), r.number(3))));
    commands.put("drain", r -> readAll(r, 0, OptionalLong.empty()));
    commands.put("random-reads", Command.of(DataCommands::randomReads));
    commands.put("repeat", Command.of(this::repeat));
    commands.put("coders", DataCommands::coders);
  }

  static FSDataOutputStream create(Command.Request request) throws IOException {
    var builder = request.fs().createFile(request.path()).recursive().overwrite(true);
    String layout = request.text(1);
    if (layout.matches("\\d+")) {
      builder.replicate().replication(Short.parseShort(layout));
    } else {
      builder.ecPolicyName(layout);
    }
    if (request.number(2) != 0) {
      builder.blockSize(request.number(2));
    }
    return builder.build();
  }

  private void pour(FSDataOutputStream out, long length) throws IOException {
    try (out) {
      for (long done = 0; done < length; done += load.length) {
        out.write(load, 0, (int) Math.min(load.length, length - done));
      }
    }
  }

  private List<?> readAll(Command.Request request, int piece, OptionalLong seed)
      throws IOException {
    ByteBuffer buffer = piece == 0 ? sink : ByteBuffer.allocate(piece);
    long total = 0;
    try (FSDataInputStream in = request.fs().open(request.path())) {
      for (int count; (count = in.read(buffer.clear())) >= 0; total += count) {
        if (seed.isPresent()) {
          Pattern.compare(buffer.flip(), seed.getAsLong(), total);
        }
      }
    }
    return List.of(total);
  }

  private static List<?> verifyAt(Command.Request request) throws IOException {
    List<Integer> counts = new ArrayList<>();
    try (FSDataInputStream in = request.fs().open(request.path())) {
      for (int i = 2; i < request.arguments().size(); i += 2) {
        var bytes = new byte[request.integer(i + 1)];
        int count = Math.max(0, in.read(request.number(i), bytes, 0, bytes.length));
        Pattern.compare(ByteBuffer.wrap(bytes, 0, count), request.number(1), request.number(i));
        counts.add(count);
      }
    }
    return counts;
  }

  private static List<?> locate(Command.Request request) throws IOException {
    LocatedBlocks file = request.fs().getClient().getLocatedBlocks(request.text(0), 0, 1L << 62);
    List<LocatedBlock> blocks = new ArrayList<>(file.getLocatedBlocks());
    LocatedBlock last = file.getLastLocatedBlock();
    // A block that is being written may be missing from the list.
    if (last != null && blocks.stream().noneMatch(b -> b.getBlock().equals(last.getBlock()))) {
      blocks.add(last);
    }
    return blocks.stream().map(DataCommands::describe).toList();
  }

  private static String describe(LocatedBlock block) {
    var text = new StringBuilder();
    text.append(block.getStartOffset()).append(' ').append(block.getBlockSize());
    text.append(' ').append(block.getBlock().getGenerationStamp());
    for (int i = 0; i < block.getLocations().length; i++) {
      int index = block instanceof LocatedStripedBlock group ? group.getBlockIndices()[i] : 0;
      text.append(' ').append(index).append('@').append(block.getLocations()[i].getXferAddr());
    }
    return text.toString();
  }

  private static List<?> checksum(Command.Request request) throws IOException {
    FileChecksum sum =
        request.has(2)
            ? request.fs().getFileChecksum(request.path(), request.number(2))
            : request.fs().getFileChecksum(request.path());
    if (sum == null) {
      return List.of();
    }
    String hex = HexFormat.of().formatHex(sum.getBytes(), 0, sum.getLength());
    return List.of(sum.getAlgorithmName(), hex);
  }

  private static void randomReads(Command.Request request) throws IOException {
    long places = request.fs().getFileStatus(request.path()).getLen() / SMALL_READ_BYTES;
    var bytes = new byte[SMALL_READ_BYTES];
    try (FSDataInputStream in = request.fs().open(request.path())) {
      for (long i = 0, count = request.number(1); i < count; i++) {
        in.readFully(Long.remainderUnsigned(Pattern.word(1, i), places) * bytes.length, bytes);
      }
    }
  }

  private static void require(boolean done, Path path) throws IOException {
    if (!done) {
      throw new IOException("nothing was done to " + path);
    }
  }

  private void perform(FileSystem fs, String operation, Path path, byte[] bytes)
      throws IOException {
    switch (operation) {
      case "mkdir" -> fs.mkdirs(path);
      case "stat" -> fs.getFileStatus(path);
      case "create" -> fs.create(path, false).close();
      case "list" -> fs.listStatus(path.getParent());
      case "rename" -> require(fs.rename(path, path.suffix("-moved")), path);
      case "delete" -> require(fs.delete(path, false), path);
      case "write" -> pour(fs.create(path, false), bytes.length);
      case "read", "verify" -> {
        try (FSDataInputStream in = fs.open(path)) {
          in.readFully(bytes);
        }
        if (operation.equals("verify")) {
          Pattern.compare(ByteBuffer.wrap(bytes), Pattern.LOAD_SEED, 0);
        }
      }
      default -> throw new IllegalArgumentException("unknown operation " + operation);
    }
  }

  private void repeat(Command.Request request) throws Exception {
    int count = request.integer(2);
    int threads = request.integer(3);
    Path directory = request.path();
    List<Callable<Void>> shares = new ArrayList<>();
    for (int thread = 0; thread < threads; thread++) {
      int first = thread;
      shares.add(
          () -> {
            var bytes = new byte[SMALL_FILE_BYTES];
            for (int i = first; i < count; i += threads) {
              perform(request.fs(), request.text(1), new Path(directory, "" + i), bytes);
            }
            return null;
          });
    }
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      for (Future<Void> outcome : pool.invokeAll(shares)) {
        outcome.get();
      }
    } finally {
      pool.shutdown();
    }
  }

  private static List<?> coders(Command.Request request) {
    var options = new ErasureCoderOptions(6, 3);
    var encoder = CodecUtil.createRawEncoder(request.fs().getConf(), "rs", options);
    var decoder = CodecUtil.createRawDecoder(request.fs().getConf(), "rs", options);
    encoder.release();
    decoder.release();
    return List.of(encoder.getClass().getSimpleName(), decoder.getClass().getSimpleName());
  }
}
