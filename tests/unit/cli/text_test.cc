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

  static std::string AvroLong(std::int64_t number) {
    auto zigzag = static_cast<std::uint64_t>(number < 0 ? ~(number * 2) : number * 2);
    std::string bytes;
    for (; zigzag > 127; zigzag >>= 7U) bytes += static_cast<char>(zigzag | 128U);
    return bytes + static_cast<char>(zigzag);
  }

  static std::string AvroBytes(const std::string& bytes) {
    return AvroLong(std::ssize(bytes)) + bytes;
  }

  /// With one record.
  static std::string AvroFile(const std::string& schema, const std::string& block,
                              const std::string& codec = "null") {
    const std::string mark(16, 's');
    return "Obj\x01" + AvroLong(2) + AvroBytes("avro.schema") + AvroBytes(schema) +
           AvroBytes("avro.codec") + AvroBytes(codec) + AvroLong(0) + mark + AvroLong(1) +
           AvroBytes(block) + mark;
  }

  static std::string Zstandard(std::string_view text) {
    std::string frame(1000, '\0');
    frame.resize(ZSTD_compress(frame.data(), frame.size(), text.data(), text.size(), 1));
    return frame;
  }

  const std::string run = std::string(300'000, 'x');
};

TEST_F(DecodingText, ZstandardFramesFollowOneAnotherAndMustBeWhole) {
  const std::string frame = Zstandard(run);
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

TEST_F(DecodingText, AvroMayBeInZstandardAndGiveTheSizesOfItsArrays) {
  const std::string sized = AvroLong(-2) + AvroBytes(AvroLong(7) + AvroLong(-300)) + AvroLong(0);
  const std::string schema = R"({"type": "array", "items": {"type": "int"}})";
  EXPECT_EQ(test::Must(Decode("a", AvroFile(schema, Zstandard(sized), "zstandard"))), "[7,-300]\n");
  EXPECT_FAILS(Decode("a", AvroFile(schema, sized, "xz")), Code::kUnsupported, "the codec xz");
}

TEST_F(DecodingText, DamagedAvroIsRefusedWithItsCause) {
  const auto record_of = [](const std::string& type) {
    return R"({"type": "record", "name": "a.R", "fields": [{"name": "f", "type": )" + type + "}]}";
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {AvroFile(record_of(R"("R")"), ""), "nested over 1000"},
      {AvroFile(record_of(R"(["null", "a.R"])"), std::string(300'000, 2)), "nested over 1000"},
      {AvroFile(std::string(100'000, '['), ""), "Its schema: too deep"},
      {AvroFile(record_of(R"("Q")"), ""), "Q is not defined"},
      {AvroFile(R"("record")", ""), "name or type is missing"},
      {AvroFile(R"("string")", AvroLong(-1)), "claims -1 bytes"},
      {AvroFile(R"(["null", "int"])", AvroLong(2)), "number 2 of 2"},
      {AvroFile(R"("long")", std::string(11, '\xff')), "does not end"},
      {AvroFile(R"("int")", AvroLong(1) + AvroLong(2)), "more than its records"},
      {AvroFile(R"("int")", AvroLong(1)) + '\x82', "cut short"},
      {AvroFile(R"("int")", std::string("\1\0\2sums", 7), "snappy"), "checksum differs"},
  };
  for (const auto& [file, cause] : cases) {
    EXPECT_FAILS(Decode("a", file), Code::kInvalidArgument, cause);
  }
}

TEST_F(DecodingText, AnEndlessAvroRecordIsNotKeptInMemory) {
  Put("a", AvroFile(R"({"type": "array", "items": "null"})", AvroLong(INT64_MAX / 2)));
  const auto stop = [](std::string_view) { return Error(Code::kIo, "enough"); };
  EXPECT_FAILS(DecodeAsText(*test::Must(store.Open(At("a"))), "a", stop), Code::kIo, "enough");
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
