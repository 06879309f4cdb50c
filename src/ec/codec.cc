#include "ec/codec.h"

#include <isa-l/erasure_code.h>

#include <algorithm>
#include <climits>

#include "ec/policy.h"

namespace weft::ec {
namespace {

/// Elements of GF(2^8), row after row; each row has one for each data unit.
using Matrix = std::vector<std::uint8_t>;

constexpr std::size_t kTableBytesPerCoefficient = 32;

/// The product of (x + 2^i) for i below `degree`, lowest power first.
std::vector<std::uint8_t> LegacyGeneratorPolynomial(std::size_t degree) {
  std::vector<std::uint8_t> product = {1};
  for (std::uint8_t root = 1; product.size() <= degree; root = gf_mul(root, 2)) {
    product.insert(product.begin(), 0);
    for (std::size_t i = 0; i + 1 < product.size(); ++i) product[i] ^= gf_mul(product[i + 1], root);
  }
  return product;
}

/// Data unit j adds x^(m+j), modulo the generator polynomial, to the parity.
void FillLegacyParityRows(std::size_t k, std::size_t m, std::span<std::uint8_t> rows) {
  const std::vector<std::uint8_t> generator = LegacyGeneratorPolynomial(m);
  std::vector<std::uint8_t> remainder(m);
  remainder.back() = 1;
  for (std::size_t j = 0; j < k; ++j) {
    const std::uint8_t overflow = remainder.back();
    remainder.pop_back();
    remainder.insert(remainder.begin(), 0);
    for (std::size_t p = 0; p < m; ++p) {
      remainder[p] ^= gf_mul(overflow, generator[p]);
      rows[(p * k) + j] = remainder[p];
    }
  }
}

/// Row i gives unit i in terms of the data units.
Matrix GeneratorMatrix(const EcPolicy& policy) {
  const std::size_t k = policy.data_units;
  Matrix matrix(policy.width() * k);
  gf_gen_cauchy1_matrix(matrix.data(), policy.width(), policy.data_units);
  const auto parity_rows = std::span(matrix).subspan(k * k);
  if (policy.codec == "xor") std::ranges::fill(parity_rows, 1);
  if (policy.codec == "rs-legacy") FillLegacyParityRows(k, policy.parity_units, parity_rows);
  return matrix;
}

Result<Matrix> RowsOf(const EcPolicy& policy, const Matrix& generator, std::span<const int> units) {
  const std::size_t k = policy.data_units;
  Matrix rows;
  for (const int unit : units) {
    if (unit < 0 || unit >= policy.width()) {
      return Fail(Code::kInvalidArgument, "{} has no unit {}", PolicyName(policy), unit);
    }
    const auto row = std::span(generator).subspan(unit * k, k);
    rows.insert(rows.end(), row.begin(), row.end());
  }
  return rows;
}

Matrix TimesSquare(const Matrix& left, const Matrix& square, std::size_t k) {
  Matrix product(left.size());
  for (std::size_t cell = 0; cell < product.size(); ++cell) {
    const std::size_t column = cell % k;
    for (std::size_t i = 0; i < k; ++i) {
      product[cell] ^= gf_mul(left[cell - column + i], square[(i * k) + column]);
    }
  }
  return product;
}

}  // namespace

Coder::Coder(int sources, std::vector<std::uint8_t> coefficients)
    : sources_(sources),
      targets_(static_cast<int>(coefficients.size()) / sources),
      tables_(coefficients.size() * kTableBytesPerCoefficient) {
  ec_init_tables(sources_, targets_, coefficients.data(), tables_.data());
}

Result<Coder> Coder::ForEncoding(const EcPolicy& policy) {
  RETURN_IF_ERROR(ValidatePolicy(policy));
  const Matrix generator = GeneratorMatrix(policy);
  const std::ptrdiff_t k = policy.data_units;
  return Coder(policy.data_units, Matrix(generator.begin() + (k * k), generator.end()));
}

Result<Coder> Coder::ForDecoding(const EcPolicy& policy, std::span<const int> sources,
                                 std::span<const int> targets) {
  RETURN_IF_ERROR(ValidatePolicy(policy));
  const Matrix generator = GeneratorMatrix(policy);
  ASSIGN_OR_RETURN(Matrix source_rows, RowsOf(policy, generator, sources));
  ASSIGN_OR_RETURN(const Matrix target_rows, RowsOf(policy, generator, targets));
  Matrix inverse(source_rows.size());
  if (std::ssize(sources) != policy.data_units ||
      gf_invert_matrix(source_rows.data(), inverse.data(), policy.data_units) != 0) {
    return Fail(Code::kInvalidArgument, "{} decodes from {} distinct units, not from [{}]",
                PolicyName(policy), policy.data_units, fmt::join(sources, ", "));
  }
  return Coder(policy.data_units, TimesSquare(target_rows, inverse, policy.data_units));
}

void Coder::Apply(std::span<const std::uint8_t* const> sources,
                  std::span<std::uint8_t* const> targets, std::size_t length) const {
  INVARIANT(std::ssize(sources) == sources_ && std::ssize(targets) == targets_ && length <= INT_MAX,
            "{} bytes from {} units to {}", length, sources.size(), targets.size());
  if (length == 0 || targets.empty()) return;
  // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): ISA-L declares nothing const.
  ec_encode_data(
      static_cast<int>(length), sources_, targets_, const_cast<std::uint8_t*>(tables_.data()),
      const_cast<std::uint8_t**>(sources.data()), const_cast<std::uint8_t**>(targets.data()));
  // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
}

}  // namespace weft::ec
