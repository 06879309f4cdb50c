import java.io.IOException;
import java.io.PrintStream;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** The Java driver with one more command: `tool CLASS WORD ...` replies with its exit code. */
public final class ToolDriver {
  public static void main(String[] settings) throws IOException {
    Driver.serve(settings, Map.of("tool", ToolDriver::tool));
  }

  private static List<?> tool(Command.Request request) throws Exception {
    var conf = new Configuration(request.fs().getConf());
    Class<? extends Tool> type = conf.getClassByName(request.text(0)).asSubclass(Tool.class);
    String[] words = request.arguments().stream().skip(1).toArray(String[]::new);
    Tool tool = ReflectionUtils.newInstance(type, conf);
    PrivilegedExceptionAction<Integer> run = () -> ToolRunner.run(conf, tool, words);
    // Clients are cached by user object, and would otherwise keep an earlier run's settings.
    var user = UserGroupInformation.createRemoteUser(request.fs().getHomeDirectory().getName());
    PrintStream replies = System.out;
    System.setOut(System.err);
    try {
      return List.of(user.doAs(run));
    } finally {
      System.setOut(replies);
      FileSystem.closeAllForUGI(user);
    }
  }
}
