import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The contents of the file that a seed stands for. */
final class Pattern {
  static final int LOAD_BYTES = 6 << 20;
  static final long LOAD_SEED = 0;

  private Pattern() {}

  /** SplitMix64's output number {@code index}. */
  static long word(long seed, long index) {
    long word = seed + (index + 1) * 0x9E3779B97F4A7C15L;
    word = (word ^ (word >>> 30)) * 0xBF58476D1CE4E5B9L;
    word = (word ^ (word >>> 27)) * 0x94D049BB133111EBL;
    return word ^ (word >>> 31);
  }

  static byte[] bytes(long seed, long offset, int length) {
    int skip = (int) (offset % Long.BYTES);
    var words = ByteBuffer.allocate(skip + length + Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (long place = offset; words.remaining() >= Long.BYTES; place += Long.BYTES) {
      words.putLong(word(seed, (seed == LOAD_SEED ? place % LOAD_BYTES : place) / Long.BYTES));
    }
    return Arrays.copyOfRange(words.array(), skip, skip + length);
  }

  static void compare(ByteBuffer found, long seed, long offset) throws IOException {
    int wrong = found.mismatch(ByteBuffer.wrap(bytes(seed, offset, found.remaining())));
    if (wrong >= 0) {
      throw new IOException("wrong byte at " + (offset + wrong));
    }
  }
}
