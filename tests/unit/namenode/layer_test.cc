#include "namenode/store/layer.h"

#include <map>
#include <random>

#include "namenode/store/store.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::namenode::test {
namespace {

using weft::test::Must;
using RowMap = std::map<std::string, std::string>;
using RowList = std::vector<std::pair<std::string, std::string>>;

TEST(Layers, ScansAgreeWithAMapWhateverLiesInWhichLayer) {
  std::mt19937 random(1);
  const auto any_key = [&] {
    return std::string{static_cast<char>('a' + random() % 3),
                       static_cast<char>(0xf0 + random() % 16)};
  };
  RowMap model;
  proto::NamespaceEdit first;
  for (int i = 0; i < 20; ++i) {
    auto& change = *first.add_changes();
    change.set_key(any_key());
    change.set_row(model[change.key()] = "stored");
  }
  const weft::test::TempDir dir;
  ASSERT_OK(Store::Create(dir / "store", first));
  const auto store = Must(Store::Open(dir / "store", 16 << 20));
  Draft lower(store->latest());
  Draft upper(lower.rows());

  for (int step = 0; step < 60; ++step) {
    const std::string key = any_key();
    RowChange& change = (step < 30 ? lower : upper).ChangeOf(key);
    change.clear_row();
    model.erase(key);
    if (random() % 2 == 0) change.set_row(model[key] = std::to_string(step));

    for (int scan = 0; scan < 20; ++scan) {
      const std::string from = any_key();
      const std::string prefix = from.substr(0, 1);
      const std::size_t limit = 1 + random() % 8;
      RowList expected(model.lower_bound(from), model.upper_bound(prefix + '\xff'));
      expected.resize(std::min(expected.size(), limit));
      RowList found;
      ASSERT_OK(upper.rows().Scan(prefix, from, [&](auto found_key, auto row) -> Result<bool> {
        found.emplace_back(found_key, row);
        return found.size() < limit;
      }));
      ASSERT_EQ(found, expected) << "step " << step;
    }
  }
}

}  // namespace
}  // namespace weft::namenode::test
