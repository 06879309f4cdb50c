package org.apache.hadoop.fs.contract.hdfs;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.contract.AbstractFSContract;
import org.apache.hadoop.hdfs.HdfsConfiguration;

/**
 * Hadoop's suites make their cluster through a class of this name. First on the class path, this
 * one aims them at the running file system that the property `contract.uri` names.
 */
public final class HDFSContract extends AbstractFSContract {
  private static final URI TARGET = URI.create(System.getProperty("contract.uri"));
  /** The options that are on for HDFS. */
  private static final List<String> PROMISES =
      List.of(
          "is-case-sensitive",
          "rejects-seek-past-eof",
          "rename-returns-false-if-dest-exists",
          "rename-returns-false-if-source-missing",
          "supports-append",
          "supports-atomic-directory-delete",
          "supports-atomic-rename",
          "supports-block-locality",
          "supports-concat",
          "supports-content-check",
          "supports-file-reference",
          "supports-getfilestatus",
          "supports-hflush",
          "supports-hsync",
          "supports-seek",
          "supports-settimes",
          "supports-strict-exceptions",
          "supports-unbuffer",
          "supports-unix-permissions",
          "test.root-tests-enabled");

  public HDFSContract(Configuration conf) {
    super(conf);
    HdfsConfiguration.init();
    PROMISES.forEach(option -> conf.setBoolean(getConfKey(option), true));
  }

  public static void createCluster() {}

  public static void destroyCluster() {}

  @Override
  public FileSystem getTestFileSystem() throws IOException {
    return getFileSystem(TARGET);
  }

  @Override
  public String getScheme() {
    return TARGET.getScheme();
  }

  @Override
  public Path getTestPath() {
    return new Path("/test");
  }
}
