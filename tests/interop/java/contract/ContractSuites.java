import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.contract.AbstractContractConcatTest;
import org.apache.hadoop.fs.contract.AbstractContractContentSummaryTest;
import org.apache.hadoop.fs.contract.AbstractContractCopyFromLocalTest;
import org.apache.hadoop.fs.contract.AbstractContractGetEnclosingRoot;
import org.apache.hadoop.fs.contract.AbstractFSContract;
import org.apache.hadoop.fs.contract.hdfs.HDFSContract;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs the contract suites that its arguments name. For each case that ran it prints `case`, the
 * suite, the case's name, JUnit's verdict and any failure, with tabs between.
 */
public final class ContractSuites {
  /** Hadoop's class for Concat reaches into its own cluster, and it has none for the others. */
  private static final Map<String, Class<?>> OURS =
      Map.of(
          "Concat", Concat.class,
          "ContentSummary", ContentSummary.class,
          "CopyFromLocal", CopyFromLocal.class,
          "GetEnclosingRoot", GetEnclosingRoot.class);

  public static void main(String[] suites) throws ClassNotFoundException {
    var launcher = LauncherFactory.create();
    for (String suite : suites) {
      String hadoops = HDFSContract.class.getPackageName() + ".TestHDFSContract" + suite;
      Class<?> type = OURS.containsKey(suite) ? OURS.get(suite) : Class.forName(hadoops);
      var request = LauncherDiscoveryRequestBuilder.request().selectors(selectClass(type));
      launcher.execute(request.build(), new Printer(suite));
    }
    System.out.flush();
    // Some suites leave threads behind.
    Runtime.getRuntime().halt(0);
  }

  private record Printer(String suite) implements TestExecutionListener {
    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
      if (test.isTest() || result.getThrowable().isPresent()) {
        String name = test.getLegacyReportingName().replace("()", "");
        String failure = result.getThrowable().map(Throwable::toString).orElse("");
        String verdict = result.getStatus().name();
        System.out.println(
            String.join("\t", "case", suite, name, verdict, failure.replaceAll("\\s+", " ")));
      }
    }
  }

  static final class Concat extends AbstractContractConcatTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HDFSContract(conf);
    }
  }

  static final class ContentSummary extends AbstractContractContentSummaryTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HDFSContract(conf);
    }
  }

  static final class CopyFromLocal extends AbstractContractCopyFromLocalTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HDFSContract(conf);
    }
  }

  static final class GetEnclosingRoot extends AbstractContractGetEnclosingRoot {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HDFSContract(conf);
    }
  }
}
