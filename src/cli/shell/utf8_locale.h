#pragma once

#include <clocale>

namespace weft::cli {

/// While it lives, the C library on this thread reads text as UTF-8, as HDFS names are, whatever
/// the user's locale. On a system without C.UTF-8 it goes on reading bytes.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(::uselocale(Shared())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { ::uselocale(previous_); }

 private:
  static locale_t Shared() {
    static locale_t locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t previous_;
};

}  // namespace weft::cli
