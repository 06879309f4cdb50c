/* The C interface of Hadoop's libhdfs, served by Weft's client with no JVM. docs/libhdfs.md says
 * where the two differ.
 *
 * Unless its comment says otherwise, a call fails by returning -1 or NULL and setting errno. All
 * calls are thread-safe, but a builder or a set of options is for one thread at a time, and nothing
 * may be used while it is being closed or freed. Strings are copied.
 *
 * A path is absolute, relative to the working directory, or a URI of the same file system. */

#ifndef LIBHDFS_HDFS_H
#define LIBHDFS_HDFS_H

/* NOLINTBEGIN: this is C, and the names are Hadoop's. */

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* The errno of a failure that no other describes; see hdfsGetLastExceptionRootCause. */
#ifndef EINTERNAL
#define EINTERNAL 255
#endif

#define ELASTIC_BYTE_BUFFER_POOL_CLASS "org/apache/hadoop/io/ElasticByteBufferPool"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef int32_t tSize;
typedef time_t tTime; /* Seconds. */
typedef int64_t tOffset;
typedef uint16_t tPort;

typedef struct hdfs_internal* hdfsFS;
typedef struct hdfsFile_internal* hdfsFile;

/* ---- Failures ---- */

/* Of this thread's last failure, or NULL if it has had none. The text is the library's, and lasts
 * until the thread's next failure. The second also names the call. */
char* hdfsGetLastExceptionRootCause(void);
char* hdfsGetLastExceptionStackTrace(void);

/* ---- Connecting ---- */

struct hdfsBuilder;

struct hdfsBuilder* hdfsNewBuilder(void);
void hdfsFreeBuilder(struct hdfsBuilder* builder);
/* A host, `host:port`, a nameservice or a URI. "default" is fs.defaultFS, and NULL, as at first, is
 * this host's own file system. */
void hdfsBuilderSetNameNode(struct hdfsBuilder* builder, const char* name_node);
/* Only for a NameNode that is named without one. 0 is none. */
void hdfsBuilderSetNameNodePort(struct hdfsBuilder* builder, tPort port);
void hdfsBuilderSetUserName(struct hdfsBuilder* builder, const char* user);
/* No effect: the client uses simple authentication. */
void hdfsBuilderSetKerbTicketCachePath(struct hdfsBuilder* builder, const char* path);
/* No effect: every connection is an instance of its own. */
void hdfsBuilderSetForceNewInstance(struct hdfsBuilder* builder);
/* Overrides the site files; NULL gives the key its default. Returns 0, or a negated errno. */
int hdfsBuilderConfSetStr(struct hdfsBuilder* builder, const char* key, const char* value);
/* Frees the builder, also on failure. */
hdfsFS hdfsBuilderConnect(struct hdfsBuilder* builder);

/* Short for a builder with these settings. `user` may be NULL. */
hdfsFS hdfsConnect(const char* name_node, tPort port);
hdfsFS hdfsConnectNewInstance(const char* name_node, tPort port);
hdfsFS hdfsConnectAsUser(const char* name_node, tPort port, const char* user);
hdfsFS hdfsConnectAsUserNewInstance(const char* name_node, tPort port, const char* user);

/* Completes the files that are still being written, whose handles remain to be closed. Frees `fs`,
 * also on failure. */
int hdfsDisconnect(hdfsFS fs);

/* From the site files. These return 0 or an errno. For a key that is not set, the first gives NULL
 * and the second leaves `*value` alone. */
int hdfsConfGetStr(const char* key, char** value);
int hdfsConfGetInt(const char* key, int32_t* value);
void hdfsConfStrFree(char* value);

/* ---- Opening and closing ---- */

/* `flags` is O_RDONLY, or O_WRONLY, which replaces the file, perhaps with O_APPEND or with
 * O_CREAT | O_EXCL. O_RDWR gives ENOTSUP. A size or a replication of 0 is the configured one. */
hdfsFile hdfsOpenFile(hdfsFS fs, const char* path, int flags, int buffer_bytes, short replication,
                      tSize block_bytes);
/* On success all that was written is durable. Frees `file`, also on failure. */
int hdfsCloseFile(hdfsFS fs, hdfsFile file);

/* 1 or 0. */
int hdfsFileIsOpenForRead(hdfsFile file);
int hdfsFileIsOpenForWrite(hdfsFile file);

/* As hdfsOpenFile, and blocks may be larger than 2 GiB. */
struct hdfsStreamBuilder;

struct hdfsStreamBuilder* hdfsStreamBuilderAlloc(hdfsFS fs, const char* path, int flags);
void hdfsStreamBuilderFree(struct hdfsStreamBuilder* builder);
int hdfsStreamBuilderSetBufferSize(struct hdfsStreamBuilder* builder, int32_t buffer_bytes);
/* These two give EINVAL unless the file is to be written. */
int hdfsStreamBuilderSetReplication(struct hdfsStreamBuilder* builder, int16_t replication);
int hdfsStreamBuilderSetDefaultBlockSize(struct hdfsStreamBuilder* builder, int64_t block_bytes);
/* Frees the builder, also on failure. */
hdfsFile hdfsStreamBuilderBuild(struct hdfsStreamBuilder* builder);

/* Opens a file for reading, in the background. */
typedef struct hdfsOpenFileBuilder hdfsOpenFileBuilder;
typedef struct hdfsOpenFileFuture hdfsOpenFileFuture;

typedef enum javaConcurrentTimeUnit {
  jNanoseconds,
  jMicroseconds,
  jMilliseconds,
  jSeconds,
  jMinutes,
  jHours,
  jDays
} javaConcurrentTimeUnit;

hdfsOpenFileBuilder* hdfsOpenFileBuilderAlloc(hdfsFS fs, const char* path);
void hdfsOpenFileBuilderFree(hdfsOpenFileBuilder* builder);
/* These return the builder, or free it and fail. Options are hints, but Build gives EINVAL for a
 * mandatory one that is not among Hadoop's standard `fs.option.openfile.*`. */
hdfsOpenFileBuilder* hdfsOpenFileBuilderMust(hdfsOpenFileBuilder* builder, const char* key,
                                             const char* value);
hdfsOpenFileBuilder* hdfsOpenFileBuilderOpt(hdfsOpenFileBuilder* builder, const char* key,
                                            const char* value);
/* Frees the builder, also on failure. */
hdfsOpenFileFuture* hdfsOpenFileBuilderBuild(hdfsOpenFileBuilder* builder);

hdfsFile hdfsOpenFileFutureGet(hdfsOpenFileFuture* future);
/* After a timeout, the future can be asked again. */
hdfsFile hdfsOpenFileFutureGetWithTimeout(hdfsOpenFileFuture* future, int64_t timeout,
                                          javaConcurrentTimeUnit unit);
/* -1 if the opening has ended already. */
int hdfsOpenFileFutureCancel(hdfsOpenFileFuture* future, int may_interrupt);
void hdfsOpenFileFutureFree(hdfsOpenFileFuture* future);

/* ---- Reading ---- */

/* The count is short only at the end of the file. */
tSize hdfsRead(hdfsFS fs, hdfsFile file, void* buffer, tSize length);
/* These two leave the file's position alone, and run in parallel. The second returns 0, or fails if
 * the file ends first. */
tSize hdfsPread(hdfsFS fs, hdfsFile file, tOffset position, void* buffer, tSize length);
int hdfsPreadFully(hdfsFS fs, hdfsFile file, tOffset position, void* buffer, tSize length);
int hdfsSeek(hdfsFS fs, hdfsFile file, tOffset position);
/* Also of a file being written. */
tOffset hdfsTell(hdfsFS fs, hdfsFile file);
/* The bytes left, up to INT_MAX. */
int hdfsAvailable(hdfsFS fs, hdfsFile file);
/* Gives up connections and buffers until the next read. Returns 0 or an errno. */
int hdfsUnbufferFile(hdfsFile file);

/* Each count is a part of the one before. */
struct hdfsReadStatistics {
  uint64_t totalBytesRead;
  uint64_t totalLocalBytesRead;
  uint64_t totalShortCircuitBytesRead;
  uint64_t totalZeroCopyBytesRead;
};

int hdfsFileGetReadStatistics(hdfsFile file, struct hdfsReadStatistics** statistics);
int64_t hdfsReadStatisticsGetRemoteBytesRead(const struct hdfsReadStatistics* statistics);
void hdfsFileFreeReadStatistics(struct hdfsReadStatistics* statistics);
/* Returns 0 or an errno. */
int hdfsFileClearReadStatistics(hdfsFile file);

struct hdfsHedgedReadMetrics {
  uint64_t hedgedReadOps;            /* Requests to a further replica. */
  uint64_t hedgedReadOpsWin;         /* Those that answered first. */
  uint64_t hedgedReadOpsInCurThread; /* Requests for which the pool had no thread. */
};

int hdfsGetHedgedReadMetrics(hdfsFS fs, struct hdfsHedgedReadMetrics** metrics);
void hdfsFreeHedgedReadMetrics(struct hdfsHedgedReadMetrics* metrics);

/* ---- Reading without a copy ---- */

struct hadoopRzOptions;
struct hadoopRzBuffer;

struct hadoopRzOptions* hadoopRzOptionsAlloc(void);
void hadoopRzOptionsFree(struct hadoopRzOptions* options);
/* No effect: mapped bytes are always verified. */
int hadoopRzOptionsSetSkipChecksum(struct hadoopRzOptions* options, int skip);
/* ELASTIC_BYTE_BUFFER_POOL_CLASS allows a copy of what cannot be mapped; NULL, as at first, does
 * not. */
int hadoopRzOptionsSetByteBufferPool(struct hadoopRzOptions* options, const char* class_name);

/* As hdfsRead, but the count may be short anywhere. It maps a replica that can be read
 * short-circuit, and otherwise copies or gives EPROTONOSUPPORT. */
struct hadoopRzBuffer* hadoopReadZero(hdfsFile file, struct hadoopRzOptions* options,
                                      int32_t max_length);
/* NULL at the end of the file. */
const void* hadoopRzBufferGet(const struct hadoopRzBuffer* buffer);
int32_t hadoopRzBufferLength(const struct hadoopRzBuffer* buffer);
void hadoopRzBufferFree(hdfsFile file, struct hadoopRzBuffer* buffer);

/* ---- Writing ---- */

/* Takes all of the bytes, or fails. */
tSize hdfsWrite(hdfsFS fs, hdfsFile file, const void* buffer, tSize length);
/* Promises nothing. */
int hdfsFlush(hdfsFS fs, hdfsFile file);
/* New readers see all the bytes so far; after hdfsHSync they are also on disk. As in Hadoop, both
 * succeed and do nothing on an erasure-coded file. */
int hdfsHFlush(hdfsFS fs, hdfsFile file);
int hdfsHSync(hdfsFS fs, hdfsFile file);

/* ---- Files and directories ---- */

typedef enum tObjectKind { kObjectKindFile = 'F', kObjectKindDirectory = 'D' } tObjectKind;

typedef struct {
  tObjectKind mKind;
  char* mName; /* A URI. */
  tTime mLastMod;
  tOffset mSize;
  short mReplication;
  tOffset mBlockSize;
  char* mOwner;
  char* mGroup;
  short mPermissions;
  tTime mLastAccess;
} hdfsFileInfo;

/* 0 if it does; otherwise it fails with ENOENT. */
int hdfsExists(hdfsFS fs, const char* path);
hdfsFileInfo* hdfsGetPathInfo(hdfsFS fs, const char* path);
/* An empty directory gives NULL, with errno 0. */
hdfsFileInfo* hdfsListDirectory(hdfsFS fs, const char* path, int* count);
void hdfsFreeFileInfo(hdfsFileInfo* infos, int count);
/* 1 or 0. */
int hdfsFileIsEncrypted(hdfsFileInfo* info);

/* For each block under the range, the names of its hosts. Each list ends with NULL. */
char*** hdfsGetHosts(hdfsFS fs, const char* path, tOffset start, tOffset length);
void hdfsFreeHosts(char*** blocks);

/* With its parents. Succeeds if it exists. */
int hdfsCreateDirectory(hdfsFS fs, const char* path);
/* EIO if there is no such path. */
int hdfsDelete(hdfsFS fs, const char* path, int recursive);
/* Into `to` if that is a directory. EIO if `from` is missing or the name is taken. */
int hdfsRename(hdfsFS fs, const char* from, const char* to);
/* Of a file or a tree, over a file or into a directory. hdfsMove then deletes the source. */
int hdfsCopy(hdfsFS from_fs, const char* from, hdfsFS to_fs, const char* to);
int hdfsMove(hdfsFS from_fs, const char* from, hdfsFS to_fs, const char* to);
/* 1 if done, and 0 if DataNodes are still cutting the last block. */
int hdfsTruncateFile(hdfsFS fs, const char* path, tOffset length);

int hdfsSetReplication(hdfsFS fs, const char* path, int16_t replication);
/* NULL leaves a name as it is, and -1 a time. */
int hdfsChown(hdfsFS fs, const char* path, const char* owner, const char* group);
int hdfsUtime(hdfsFS fs, const char* path, tTime modified, tTime accessed);
int hdfsChmod(hdfsFS fs, const char* path, short mode);

/* A URI; at first that of the user's home directory. */
char* hdfsGetWorkingDirectory(hdfsFS fs, char* buffer, size_t buffer_bytes);
int hdfsSetWorkingDirectory(hdfsFS fs, const char* path);

tOffset hdfsGetDefaultBlockSize(hdfsFS fs);
tOffset hdfsGetDefaultBlockSizeAtPath(hdfsFS fs, const char* path);
/* Raw bytes, of all disks. */
tOffset hdfsGetCapacity(hdfsFS fs);
tOffset hdfsGetUsed(hdfsFS fs);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
