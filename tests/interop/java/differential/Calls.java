import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** The peer's Java driver, with a command for each call that the differential test makes. */
public final class Calls {
  private Calls() {}

  public static void main(String[] settings) throws IOException {
    Map<String, Command> commands = new HashMap<>();
    AttributeCalls.register(commands);
    ListingCalls.register(commands);
    SnapshotCalls.register(commands);
    new FileCalls().register(commands);
    Driver.serve(settings, commands);
  }
}
