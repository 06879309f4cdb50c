import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/** Turns a request into the fields of its reply. */
interface Command {
  List<?> run(Request request) throws Exception;

  interface Action {
    void run(Request request) throws Exception;
  }

  /** A command whose reply has no fields. */
  static Command of(Action action) {
    return request -> {
      action.run(request);
      return List.of();
    };
  }

  record Request(DistributedFileSystem fs, List<String> arguments) {
    String text(int i) {
      return arguments.get(i);
    }

    long number(int i) {
      return Long.parseLong(text(i));
    }

    int integer(int i) {
      return Integer.parseInt(text(i));
    }

    boolean has(int i) {
      return i < arguments.size();
    }

    Path path() {
      return new Path(text(0));
    }
  }
}
