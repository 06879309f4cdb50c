/* Stores a line and reads it back, through Hadoop's C interface. */

#include <hdfs.h>
#include <stdio.h>
#include <string.h>

static int Failed(void) {
  fprintf(stderr, "%s\n", hdfsGetLastExceptionRootCause());
  return 1;
}

int main(void) {
  const char* const path = "/example/from-c";
  const char* const line = "Weft!\n";
  hdfsFS fs = hdfsConnect("default", 0);
  if (!fs) return Failed();

  hdfsFile out = hdfsOpenFile(fs, path, O_WRONLY, 0, 0, 0);
  if (!out || hdfsWrite(fs, out, line, (tSize)strlen(line)) < 0) return Failed();
  if (hdfsCloseFile(fs, out) != 0) return Failed();

  char text[64];
  hdfsFile in = hdfsOpenFile(fs, path, O_RDONLY, 0, 0, 0);
  const tSize length = in ? hdfsRead(fs, in, text, sizeof text) : -1;
  if (length < 0 || hdfsCloseFile(fs, in) != 0) return Failed();
  fwrite(text, 1, (size_t)length, stdout);

  return hdfsDisconnect(fs) == 0 ? 0 : Failed();
}
