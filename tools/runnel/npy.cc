#include "tools/runnel/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <utility>
#include <vector>

#include "tools/runnel/text.h"

namespace runnel::command {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kDataAlignment = 64;

struct Header {
  const ElementType* type = nullptr;
  size_t item_size = 0;
  size_t word_size = 1;  // Of what has a byte order: a number, half a complex one, or a character.
  bool is_text = false;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  Dims dims;
};

std::string_view Trimmed(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

// What follows the key in the header, which is a Python dict.
std::string_view Field(std::string_view header, std::string_view key) {
  const size_t position = header.find(key);
  if (position == std::string_view::npos) throw Failure("its header lacks '", key, "'");
  return Trimmed(Trimmed(header.substr(position + key.size()), "'\""), ": ");
}

// False if `text` does not start with one.
template <typename Integer>
bool TakeInteger(std::string_view& text, Integer& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

void ParseType(std::string_view field, Header& header) {
  if (field.starts_with('[')) throw Failure("it holds records; save one of their fields");
  field = Trimmed(field, "'\"");
  const std::string_view description = field.substr(0, field.find_first_of("'\""));
  header.is_big_endian = description.starts_with('>');
  std::string_view rest = Trimmed(description, "<>|=");
  const char kind = rest.empty() ? '?' : rest[0];
  if (kind == 'O') throw Failure("it holds pickled objects; save array.astype(str) or the like");
  rest = rest.substr(rest.empty() ? 0 : 1);
  uint32_t length = 0;
  header.is_text = kind == 'U';
  if (TakeInteger(rest, length) && rest.empty() && length > 0)
    header.type = header.is_text || kind == 'S' ? &TypeOf(TF_STRING) : FindType(kind, length);
  if (header.type == nullptr) throw Failure("no tensor has its type, '", description, "'");
  header.item_size = size_t{length} * (header.is_text ? 4 : 1);
  if (kind != 'S') header.word_size = header.is_text ? 4 : length / (kind == 'c' ? 2 : 1);
}

Dims ParseShape(std::string_view field) {
  Dims dims;
  // Python 2 wrote an L after long integers.
  for (field = Trimmed(field, "( "); !field.starts_with(')'); field = Trimmed(field, "L, ")) {
    if (!TakeInteger(field, dims.emplace_back()) || dims.back() < 0)
      throw Failure("its header has a malformed shape");
  }
  return dims;
}

// Leaves the data in `file`.
Header TakeHeader(std::string_view& file) {
  if (file.starts_with("PK")) throw Failure("it is a .npz archive, not a .npy file");
  if (!file.starts_with(kMagic)) throw Failure("it is not a .npy file, as numpy.save writes");
  const auto take = [&](size_t count) {
    if (count > file.size()) throw Failure("it ends within its header");
    return std::exchange(file, file.substr(count)).substr(0, count);
  };
  const int version = take(kMagic.size() + 2)[kMagic.size()];
  if (version < 1 || version > 3) throw Failure("its version, ", version, ", is not 1, 2 or 3");
  uint32_t length = 0;
  const std::string_view length_bytes = take(version == 1 ? 2 : 4);
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  const std::string_view text = take(length);

  Header header;
  ParseType(Field(text, "descr"), header);
  header.is_fortran_order = Field(text, "fortran_order").starts_with("True");
  header.dims = ParseShape(Field(text, "shape"));
  size_t size = header.item_size;
  bool overflows = false;
  for (const int64_t dim : header.dims) overflows |= __builtin_mul_overflow(size, dim, &size);
  if (overflows || size != file.size()) {
    throw Failure("it has ", file.size(), " bytes of data, but ",
                  Describe(header.type->dtype, header.dims), " takes ",
                  overflows ? "more" : Concat(size));
  }
  return header;
}

// Copies items that are stored with their first axis varying fastest.
template <size_t kItemSize>
void CopyFromFortranOrder(std::string_view data, const Header& header, char* items) {
  const size_t item_size = kItemSize > 0 ? kItemSize : header.item_size;
  const Dims& dims = header.dims;
  // A few rows are filled side by side, so that each line of the cache is read once.
  constexpr int64_t kBand = 16;
  const size_t row_size = data.size() / dims[0];
  std::vector<size_t> sources = {0};  // Of the items of the first row.
  size_t stride = dims[0] * item_size;
  for (const int64_t dim : std::span(dims).subspan(1)) {
    std::vector<size_t> finer;
    finer.reserve(sources.size() * dim);
    for (const size_t source : sources) {
      for (int64_t i = 0; i < dim; ++i) finer.push_back(source + i * stride);
    }
    sources = std::move(finer);
    stride *= dim;
  }
  for (int64_t band = 0; band < dims[0]; band += kBand) {
    for (size_t j = 0; j < sources.size(); ++j) {
      for (int64_t row = band; row < std::min(band + kBand, dims[0]); ++row) {
        std::memcpy(items + row * row_size + j * item_size, &data[sources[j] + row * item_size],
                    item_size);
      }
    }
  }
}

// Writes the items in C order, little-endian.
void Normalize(std::string_view data, const Header& header, char* items) {
  if (!header.is_fortran_order || header.dims.size() < 2 || data.empty()) {
    data.copy(items, data.size());
  } else if (header.item_size == sizeof(float)) {
    CopyFromFortranOrder<sizeof(float)>(data, header, items);
  } else {
    CopyFromFortranOrder<0>(data, header, items);
  }
  for (size_t i = 0; header.is_big_endian && i < data.size(); i += header.word_size)
    std::ranges::reverse(std::span(items + i, header.word_size));
}

std::string Utf8FromUtf32(std::string_view item) {
  std::string text;
  for (; !item.empty(); item.remove_prefix(4)) {
    uint32_t code_point = 0;
    std::memcpy(&code_point, item.data(), 4);
    if (!AppendUtf8(text, code_point)) throw Failure(code_point, " is not a Unicode character");
  }
  return text;
}

// Version 1 has room for a shape of any rank.
std::string HeaderText(std::string_view description, const Dims& dims) {
  std::string shape;
  for (const int64_t dim : dims) shape += Concat(dim, ", ");
  std::string text =
      Concat("{'descr': '", description, "', 'fortran_order': False, 'shape': (", shape, "), }");
  const size_t prefix_size = kMagic.size() + 4;
  text.append(-(prefix_size + text.size() + 1) % kDataAlignment, ' ') += '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xff),
                                          static_cast<char>(text.size() >> 8)};
  return Concat(kMagic, version_and_length, text);
}

std::string StringsAsNpy(const Array& array) {
  size_t width = 1;
  for (int64_t i = 0; i < array.size(); ++i) {
    width = std::max(width, array.StringAt(i).size());
    if (array.StringAt(i).ends_with('\0')) {
      throw Failure("NumPy would drop the NUL that ends element ", PositionOf(i, array.dims()),
                    "; print it with --json instead");
    }
  }
  std::string file = HeaderText(Concat("|S", width), array.dims());
  for (int64_t i = 0; i < array.size(); ++i)
    file.append(array.StringAt(i)).append(width - array.StringAt(i).size(), '\0');
  return file;
}

}  // namespace

Array ArrayFromNpy(std::string_view file, std::shared_ptr<void> owner) {
  const Header header = TakeHeader(file);
  const bool is_number = header.type->dtype != TF_STRING && header.type->dtype != TF_BOOL;
  if (owner != nullptr && is_number && !header.is_big_endian && !header.is_fortran_order) {
    return {header.type->dtype, header.dims, file, std::move(owner)};
  }
  Array array(header.type->dtype, header.dims);
  if (header.type->dtype != TF_STRING) {
    Normalize(file, header, array.bytes().data());
    if (header.type->dtype == TF_BOOL) {
      for (char& byte : array.bytes()) byte = byte != 0 ? 1 : 0;
    }
    return array;
  }
  std::string items(file.size(), '\0');
  Normalize(file, header, items.data());
  for (int64_t i = 0; i < array.size(); ++i) {
    std::string item = items.substr(i * header.item_size, header.item_size);
    if (header.is_text) item = Utf8FromUtf32(item);
    array.Set(i, item.erase(item.find_last_not_of('\0') + 1));
  }
  return array;
}

NpyFile ArrayAsNpy(const Array& array) {
  const ElementType& type = array.type();
  if (type.dtype == TF_STRING) return {StringsAsNpy(array)};
  if (type.dtype == TF_BFLOAT16) {
    const Array floats = array.As(TF_FLOAT);
    const NpyFile file = ArrayAsNpy(floats);
    return {Concat(file.start, file.rest)};
  }
  const size_t size = TF_DataTypeSize(type.dtype);
  return {HeaderText(Concat(size == 1 ? "|" : "<", std::string(1, type.kind), size), array.dims()),
          {array.bytes().data(), array.bytes().size()}};
}

}  // namespace runnel::command
