import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.security.PrivilegedExceptionAction;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.ByteWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.MD5Hash;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.ShortWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.VIntWritable;
import org.apache.hadoop.io.VLongWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.ToolRunner;

/** Hadoop's own `hdfs dfs`, and files for its -text to decode. */
final class ShellCommands {
  private static final int RECORDS = 300;

  private ShellCommands() {}

  static void register(Map<String, Command> commands) {
    commands.put("shell", ShellCommands::shell);
    commands.put("write-compressed", Command.of(ShellCommands::writeCompressed));
    commands.put("write-sequence", Command.of(ShellCommands::writeSequence));
    commands.put("write-avro", Command.of(ShellCommands::writeAvro));
  }

  private static List<?> shell(Command.Request request) throws Exception {
    // Hadoop caches clients by this object, so each run gets its own, with its own -D settings.
    var user = UserGroupInformation.createRemoteUser(request.fs().getHomeDirectory().getName());
    var conf = new Configuration(request.fs().getConf());
    String[] words = request.arguments().toArray(new String[0]);
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    PrintStream realOut = System.out;
    PrintStream realErr = System.err;
    System.setOut(new PrintStream(out, true, StandardCharsets.UTF_8));
    System.setErr(new PrintStream(err, true, StandardCharsets.UTF_8));
    try {
      PrivilegedExceptionAction<Integer> run = () -> ToolRunner.run(conf, new FsShell(), words);
      int status = user.doAs(run);
      var base64 = Base64.getEncoder();
      return List.of(
          status & 0xff,
          base64.encodeToString(out.toByteArray()),
          base64.encodeToString(err.toByteArray()));
    } finally {
      System.setOut(realOut);
      System.setErr(realErr);
      FileSystem.closeAllForUGI(user);
    }
  }

  private static void writeCompressed(Command.Request request) throws Exception {
    var codec = new CompressionCodecFactory(request.fs().getConf()).getCodec(request.path());
    try (OutputStream out = codec.createOutputStream(request.fs().create(request.path()))) {
      out.write("a line\n".repeat(request.integer(1)).getBytes(StandardCharsets.UTF_8));
    }
  }

  private static void writeSequence(Command.Request request) throws Exception {
    var conf = new Configuration(request.fs().getConf());
    conf.setInt("io.seqfile.compress.blocksize", 1000);
    CompressionCodec codec = new CompressionCodecFactory(conf).getCodecByName(request.text(2));
    String key = request.text(3);
    String value = request.text(4);
    var metadata = new SequenceFile.Metadata();
    metadata.set(new Text("origin"), new Text("test"));
    try (var writer =
        SequenceFile.createWriter(
            conf,
            SequenceFile.Writer.file(request.fs().makeQualified(request.path())),
            SequenceFile.Writer.keyClass(sample(key, 0).getClass()),
            SequenceFile.Writer.valueClass(sample(value, 0).getClass()),
            SequenceFile.Writer.metadata(metadata),
            SequenceFile.Writer.syncInterval(500),
            SequenceFile.Writer.compression(
                SequenceFile.CompressionType.valueOf(request.text(1)), codec))) {
      for (int i = 0; i < RECORDS; i++) {
        writer.append(sample(key, i), sample(value, i));
      }
    }
  }

  private static Writable sample(String type, int index) {
    long number = (index % 2 == 0 ? 1 : -1) * ((long) index << (index % 55));
    double real = (index % 30 - 10) * Math.pow(2, index / 30 * 3 - 6) * (index % 2 == 0 ? 1 : 1e-3);
    String text = "r\u00e9cord ".repeat(index % 40);
    return switch (type) {
      case "boolean" -> new BooleanWritable(index % 2 == 0);
      case "byte" -> new ByteWritable((byte) index);
      case "bytes" -> new BytesWritable(text.getBytes(StandardCharsets.UTF_8));
      case "double" -> new DoubleWritable(real);
      case "float" -> new FloatWritable((float) real / 16);
      case "int" -> new IntWritable((int) number);
      case "long" -> new LongWritable(number);
      case "md5" -> MD5Hash.digest(text);
      case "null" -> NullWritable.get();
      case "short" -> new ShortWritable((short) number);
      case "text" -> new Text(text);
      case "vint" -> new VIntWritable((int) number);
      case "vlong" -> new VLongWritable(number);
      default -> throw new IllegalArgumentException("unknown type " + type);
    };
  }

  private static void writeAvro(Command.Request request) throws Exception {
    Schema schema = new Schema.Parser().parse(request.text(2));
    var reader = new GenericDatumReader<Object>(schema);
    try (var writer = new DataFileWriter<Object>(new GenericDatumWriter<>(schema))) {
      writer.setCodec(CodecFactory.fromString(request.text(1)));
      writer.create(schema, request.fs().create(request.path()));
      for (int i = 3; request.has(i); i++) {
        writer.append(reader.read(null, DecoderFactory.get().jsonDecoder(schema, request.text(i))));
        writer.sync();
      }
    }
  }
}
