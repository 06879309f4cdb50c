import org.apache.oozie.DagEngine;
import org.apache.oozie.client.WorkflowAction;
import org.apache.oozie.client.WorkflowJob;
import org.apache.oozie.service.DagEngineService;
import org.apache.oozie.service.Services;
import org.apache.oozie.util.XConfiguration;

/** RunWorkflow USER KEY=VALUE...: starts Oozie's services, and runs one workflow to its end. */
public final class RunWorkflow {
  private static final long POLL_MILLISECONDS = 200;

  public static void main(String[] words) {
    int status = 1;
    try {
      status = run(words) == WorkflowJob.Status.SUCCEEDED ? 0 : 1;
    } catch (Throwable failure) {
      failure.printStackTrace();
    }
    // Oozie's threads would keep the JVM.
    System.exit(status);
  }

  private static WorkflowJob.Status run(String[] words) throws Exception {
    new Services().init();
    XConfiguration properties = new XConfiguration();
    properties.set("user.name", words[0]);
    for (int i = 1; i < words.length; i++) {
      String[] pair = words[i].split("=", 2);
      properties.set(pair[0], pair[1]);
    }
    DagEngine engine = Services.get().get(DagEngineService.class).getDagEngine(words[0]);
    String id = engine.submitJob(properties, true);
    WorkflowJob job = engine.getJob(id);
    while (job.getStatus() == WorkflowJob.Status.RUNNING && !isRetrying(job)) {
      Thread.sleep(POLL_MILLISECONDS);
      job = engine.getJob(id);
    }
    for (WorkflowAction action : job.getActions()) {
      System.out.printf(
          "%s %s %s%n", action.getName(), action.getStatus(), action.getErrorMessage());
    }
    return job.getStatus();
  }

  private static boolean isRetrying(WorkflowJob job) {
    return job.getActions().stream().anyMatch(action -> action.getRetries() > 0);
  }
}
