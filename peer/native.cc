// The hot parts of libhadoop, which Maven Central does not carry: Reed-Solomon
// coding and chunked CRCs on ISA-L. Without them Apache HDFS falls back to Java
// and a comparison with it would flatter us.
#include <grp.h>
#include <isa-l.h>
#include <jni.h>
#include <pwd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <string>
#include <vector>

namespace {

using Bytes = std::vector<uint8_t>;

struct Coder {
  int k, m;
  Bytes matrix;
  Bytes tables;
  std::vector<int> prepared;  // The sources and erasures that `tables` decodes.
};

jsize Count(const auto& items) { return static_cast<jsize>(items.size()); }

jfieldID CoderField(JNIEnv* env, jobject self) {
  return env->GetFieldID(env->GetObjectClass(self), "nativeCoder", "J");
}

Coder* CoderOf(JNIEnv* env, jobject self) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Java keeps the pointer in a long.
  return reinterpret_cast<Coder*>(env->GetLongField(self, CoderField(env, self)));
}

void Create(JNIEnv* env, jobject self, int k, int m) {
  auto* coder = new Coder{k, m, Bytes((k + m) * k), Bytes(32 * k * m), {}};
  gf_gen_cauchy1_matrix(coder->matrix.data(), k + m, k);
  ec_init_tables(k, m, &coder->matrix[k * k], coder->tables.data());
  env->SetLongField(self, CoderField(env, self), reinterpret_cast<jlong>(coder));
}

void Destroy(JNIEnv* env, jobject self) {
  delete CoderOf(env, self);
  env->SetLongField(self, CoderField(env, self), 0);
}

std::vector<int> Ints(JNIEnv* env, jintArray array) {
  std::vector<int> values(env->GetArrayLength(array));
  env->GetIntArrayRegion(array, 0, Count(values), values.data());
  return values;
}

uint8_t* Address(JNIEnv* env, jobject buffer, int offset) {
  return buffer ? static_cast<uint8_t*>(env->GetDirectBufferAddress(buffer)) + offset : nullptr;
}

std::vector<uint8_t*> Addresses(JNIEnv* env, jobjectArray buffers, jintArray offsets) {
  std::vector<uint8_t*> addresses;
  for (int offset : Ints(env, offsets))
    addresses.push_back(
        Address(env, env->GetObjectArrayElement(buffers, Count(addresses)), offset));
  return addresses;
}

void PrepareDecode(Coder& coder, const std::vector<int>& sources, const std::vector<int>& erased) {
  std::vector<int> key = sources;
  key.insert(key.end(), erased.begin(), erased.end());
  if (key == coder.prepared) return;
  const int k = coder.k;
  Bytes square(k * k);
  Bytes inverse(k * k);
  Bytes rows(erased.size() * k);
  for (int i = 0; i < k; ++i) std::memcpy(&square[i * k], &coder.matrix[sources[i] * k], k);
  gf_invert_matrix(square.data(), inverse.data(), k);
  for (size_t row = 0; row < erased.size(); ++row)
    for (int column = 0; column < k; ++column)
      for (int i = 0; i < k; ++i)
        rows[row * k + column] ^=
            gf_mul(coder.matrix[erased[row] * k + i], inverse[i * k + column]);
  ec_init_tables(k, Count(erased), rows.data(), coder.tables.data());
  coder.prepared = key;
}

// Writes or verifies big-endian sums; returns the offset of the first bad chunk, or -1.
int ChunkedSums(int chunk, int type, uint8_t* sums, uint8_t* data, int length, bool verify) {
  constexpr int kCrc32c = 2;
  for (int at = 0; at < length; at += chunk, sums += 4) {
    const int size = std::min(chunk, length - at);
    const uint32_t sum = __builtin_bswap32(type == kCrc32c ? ~crc32_iscsi(data + at, size, ~0U)
                                                           : crc32_gzip_refl(0, data + at, size));
    if (!verify)
      std::memcpy(sums, &sum, 4);
    else if (std::memcmp(sums, &sum, 4) != 0)
      return at;
  }
  return -1;
}

void ThrowIfBad(JNIEnv* env, int bad, jlong base) {
  if (bad < 0) return;
  jclass type = env->FindClass("org/apache/hadoop/fs/ChecksumException");
  jmethodID make = env->GetMethodID(type, "<init>", "(Ljava/lang/String;J)V");
  env->Throw(static_cast<jthrowable>(
      env->NewObject(type, make, env->NewStringUTF("Checksum error"), base + bad)));
}

std::vector<std::string> GroupsOf(const char* user) {
  static std::mutex lookups;  // getpwnam and getgrgid return static storage.
  const std::scoped_lock lock(lookups);
  const passwd* account = getpwnam(user);
  if (!account) return {};
  int count = 1024;
  std::vector<gid_t> ids(count);
  if (getgrouplist(user, account->pw_gid, ids.data(), &count) < 0) return {};
  std::vector<std::string> names;
  for (int i = 0; i < count; ++i)
    if (const group* found = getgrgid(ids[i])) names.emplace_back(found->gr_name);
  return names;
}

}  // namespace

#define HADOOP(result, name) extern "C" JNIEXPORT result Java_org_apache_hadoop_##name
#define RS(name) HADOOP(void, io_erasurecode_rawcoder_NativeRSRaw##name)

HADOOP(jboolean, util_NativeCodeLoader_buildSupportsIsal)(JNIEnv* /*env*/, jclass /*owner*/) {
  return JNI_TRUE;
}
HADOOP(jboolean, util_NativeCodeLoader_buildSupportsOpenssl)(JNIEnv* /*env*/, jclass /*owner*/) {
  return JNI_FALSE;
}
HADOOP(jboolean, util_NativeCodeLoader_buildSupportsZstd)(JNIEnv* /*env*/, jclass /*owner*/) {
  return JNI_FALSE;
}
HADOOP(void, io_erasurecode_ErasureCodeNative_loadLibrary)(JNIEnv* /*env*/, jclass /*owner*/) {}

// Once any libhadoop loads, Hadoop looks up groups through it, with no fallback.
HADOOP(void, security_JniBasedUnixGroupsMapping_anchorNative)(JNIEnv* /*env*/, jclass /*owner*/) {}
HADOOP(jobjectArray, security_JniBasedUnixGroupsMapping_getGroupsForUser)(JNIEnv* env,
                                                                          jclass /*owner*/,
                                                                          jstring user) {
  const char* name = env->GetStringUTFChars(user, nullptr);
  const std::vector<std::string> groups = GroupsOf(name);
  env->ReleaseStringUTFChars(user, name);
  jobjectArray array = env->NewObjectArray(Count(groups), env->GetObjectClass(user), nullptr);
  for (jsize i = 0; i < Count(groups); ++i)
    env->SetObjectArrayElement(array, i, env->NewStringUTF(groups[i].c_str()));
  return array;
}

RS(Encoder_initImpl)(JNIEnv* env, jobject self, jint k, jint m) { Create(env, self, k, m); }
RS(Decoder_initImpl)(JNIEnv* env, jobject self, jint k, jint m) { Create(env, self, k, m); }
RS(Encoder_destroyImpl)(JNIEnv* env, jobject self) { Destroy(env, self); }
RS(Decoder_destroyImpl)(JNIEnv* env, jobject self) { Destroy(env, self); }

RS(Encoder_encodeImpl)(JNIEnv* env, jobject self, jobjectArray inputs, jintArray input_offsets,
                       jint length, jobjectArray outputs, jintArray output_offsets) {
  Coder& coder = *CoderOf(env, self);
  ec_encode_data(length, coder.k, coder.m, coder.tables.data(),
                 Addresses(env, inputs, input_offsets).data(),
                 Addresses(env, outputs, output_offsets).data());
}

RS(Decoder_decodeImpl)(JNIEnv* env, jobject self, jobjectArray inputs, jintArray input_offsets,
                       jint length, jintArray erased_indexes, jobjectArray outputs,
                       jintArray output_offsets) {
  Coder& coder = *CoderOf(env, self);
  std::vector<uint8_t*> all = Addresses(env, inputs, input_offsets);
  std::vector<uint8_t*> present;
  std::vector<int> sources;
  const std::vector<int> erased = Ints(env, erased_indexes);
  for (int i = 0; i < coder.k + coder.m && std::ssize(sources) < coder.k; ++i) {
    if (!all[i]) continue;
    sources.push_back(i);
    present.push_back(all[i]);
  }
  PrepareDecode(coder, sources, erased);
  ec_encode_data(length, coder.k, Count(erased), coder.tables.data(), present.data(),
                 Addresses(env, outputs, output_offsets).data());
}

HADOOP(void, util_NativeCrc32_nativeComputeChunkedSums)(JNIEnv* env, jclass /*owner*/, jint chunk,
                                                        jint type, jobject sums, jint sums_at,
                                                        jobject data, jint data_at, jint length,
                                                        jstring /*file*/, jlong base,
                                                        jboolean verify) {
  ThrowIfBad(env,
             ChunkedSums(chunk, type, Address(env, sums, sums_at), Address(env, data, data_at),
                         length, verify != JNI_FALSE),
             base);
}

HADOOP(void, util_NativeCrc32_nativeComputeChunkedSumsByteArray)(
    JNIEnv* env, jclass /*owner*/, jint chunk, jint type, jbyteArray sums, jint sums_at,
    jbyteArray data, jint data_at, jint length, jstring /*file*/, jlong base, jboolean verify) {
  auto* sum_bytes = static_cast<uint8_t*>(env->GetPrimitiveArrayCritical(sums, nullptr));
  auto* data_bytes = static_cast<uint8_t*>(env->GetPrimitiveArrayCritical(data, nullptr));
  const int bad = ChunkedSums(chunk, type, sum_bytes + sums_at, data_bytes + data_at, length,
                              verify != JNI_FALSE);
  env->ReleasePrimitiveArrayCritical(data, data_bytes, 0);
  env->ReleasePrimitiveArrayCritical(sums, sum_bytes, 0);
  ThrowIfBad(env, bad, base);
}
