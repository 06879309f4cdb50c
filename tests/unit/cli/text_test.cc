#include "cli/dfs/text/text.h"

#include <lz4.h>
#include <zstd.h>

#include <cmath>

#include "cli/dfs/text/java_numbers.h"
#include "cli/shell/progress.h"
#include "local_tree.h"

namespace weft::cli {
namespace {

// The formats that Hadoop's client in tests/interop cannot write, and damage.
class DecodingText : public LocalTree {
 protected:
  Result<std::string> Decode(const std::string& name, std::string_view stored) const {
    Put(name, stored);
    ASSIGN_OR_RETURN(const auto source, store.Open(At(name)));
    std::string text;
    RETURN_IF_ERROR(DecodeAsText(*source, name, [&](std::string_view piece) {
      text += piece;
      return Result<void>();
    }));
    return text;
  }

  static std::string Lz4Chunk(std::string_view text) {
    std::string packed(text.size() + 100, '\0');
    packed.resize(LZ4_compress_default(text.data(), packed.data(), static_cast<int>(text.size()),
                                       static_cast<int>(packed.size())));
    return Length(packed.size()) + packed;
  }

  static std::string Length(std::size_t count) {
    std::string bytes;
    AppendBigEndian(static_cast<std::uint32_t>(count), bytes);
    return bytes;
  }

  const std::string run = std::string(300'000, 'x');
};

TEST_F(DecodingText, ZstandardFramesFollowOneAnotherAndMustBeWhole) {
  std::string frame(1000, '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), run.data(), run.size(), 1));
  EXPECT_EQ(test::Must(Decode("a.zst", frame + frame)), run + run);
  EXPECT_FAILS(Decode("a.zst", frame.substr(0, frame.size() - 1)), Code::kInvalidArgument, "cut");
  EXPECT_FAILS(Decode("a.zst", "plain text"), Code::kInvalidArgument, "Not valid Zstandard");
}

TEST_F(DecodingText, AnLz4BlockMayHaveSeveralChunksAndMustHaveAll) {
  const std::string start = Length(run.size() + 3) + Lz4Chunk(run);
  EXPECT_EQ(test::Must(Decode("a.lz4", start + Lz4Chunk("end") + Length(0))), run + "end");
  EXPECT_FAILS(Decode("a.lz4", start), Code::kInvalidArgument, "cut short");
  EXPECT_FAILS(Decode("a.lz4", start + Lz4Chunk("more")), Code::kInvalidArgument, "Not valid LZ4");
}

TEST_F(DecodingText, AFalseLengthIsRefusedBeforeMemoryIsTaken) {
  EXPECT_FAILS(Decode("a.snappy", Length(9) + Length(INT32_MAX)), Code::kInvalidArgument, "limit");
}

TEST_F(DecodingText, AClassThatOnlyJavaHasIsNamed) {
  EXPECT_FAILS(Decode("a", "SEQ\x06\x06my.Key"), Code::kUnsupported, "the class my.Key");
}

TEST(FormatAsJava, SwitchesToAnExponentWhereJavaDoes) {
  EXPECT_EQ(FormatAsJava(9999999.0), "9999999.0");
  EXPECT_EQ(FormatAsJava(1e7), "1.0E7");
  EXPECT_EQ(FormatAsJava(0.001F), "0.001");
  EXPECT_EQ(FormatAsJava(-0.00012), "-1.2E-4");
  EXPECT_EQ(FormatAsJava(-HUGE_VAL), "-Infinity");
}

TEST(FormatProgress, HasABarOnlyWithATotalAndFitsTheTerminal) {
  const Amount done{.files = 1, .bytes = 30 * kMiB};
  const std::chrono::seconds elapsed(30);
  EXPECT_EQ(FormatProgress(done, Amount{4, 120 * kMiB}, elapsed, 79),
            "[####            ]  25%  1/4 files  30 M  1 M/s  1:30 left");
  EXPECT_EQ(FormatProgress(done, std::nullopt, elapsed, 79), "1 files  30 M  1 M/s");
  EXPECT_EQ(FormatProgress(done, Amount{1, 1}, elapsed, 23), "[################] 100%");
}

}  // namespace
}  // namespace weft::cli
