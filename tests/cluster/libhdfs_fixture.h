#pragma once

#include <hdfs.h>

#include "cluster/local_fixture.h"

namespace weft::test {

/// A connection through libhdfs.so, with short-circuit reads.
class LibhdfsFixture : public LocalFixture {
 public:
  ~LibhdfsFixture() override { hdfsDisconnect(c); }

 protected:
  hdfsFS ConnectC(const MiniCluster::Settings& settings = {}, const char* user = nullptr) const {
    hdfsBuilder* const builder = hdfsNewBuilder();
    hdfsBuilderSetNameNode(builder, fs().uri().c_str());
    hdfsBuilderSetUserName(builder, user);
    hdfsBuilderConfSetStr(builder, "dfs.blocksize", "2m");
    hdfsBuilderConfSetStr(builder, "dfs.domain.socket.path", pattern().c_str());
    hdfsBuilderConfSetStr(builder, "dfs.client.read.shortcircuit", "true");
    for (const auto& [key, value] : settings) {
      hdfsBuilderConfSetStr(builder, key.c_str(), value.c_str());
    }
    return hdfsBuilderConnect(builder);
  }

  static hdfsFile OpenC(hdfsFS on, const std::string& file, int flags) {
    return hdfsOpenFile(on, file.c_str(), flags, 0, 0, 0);
  }

  static void PutC(hdfsFS on, const std::string& file, std::string_view bytes, int flags = 0) {
    auto* const out = OpenC(on, file, O_WRONLY | flags);
    EXPECT_EQ(hdfsWrite(on, out, bytes.data(), static_cast<tSize>(bytes.size())), bytes.size());
    EXPECT_EQ(hdfsCloseFile(on, out), 0) << hdfsGetLastExceptionRootCause();
  }

  static std::string GetC(hdfsFS on, const std::string& file) {
    auto* const in = OpenC(on, file, O_RDONLY);
    if (in == nullptr) return hdfsGetLastExceptionRootCause();
    std::string bytes(hdfsAvailable(on, in), '?');
    EXPECT_EQ(hdfsRead(on, in, bytes.data(), static_cast<tSize>(bytes.size())), bytes.size());
    EXPECT_EQ(hdfsCloseFile(on, in), 0);
    return bytes;
  }

  /// The errno of a call that has failed, and otherwise 0.
  static int FailureOf(std::int64_t returned) { return returned == -1 ? errno : 0; }
  static int FailureOf(const void* returned) { return returned == nullptr ? errno : 0; }

  hdfsFS c = ConnectC();
};

}  // namespace weft::test
