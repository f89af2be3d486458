// The syntax of .optest files, which README.md describes.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace runnel::optest {

struct Term {
  enum class Kind {
    kWord,     // A name or a number, in `text`.
    kString,   // Unescaped, in `text`.
    kList,     // [items]
    kCall,     // text(items). A complex number has no text.
    kTensor,   // text[dims]{items}
    kOutput,   // items[0].text
    kControl,  // ^items[0]
  };

  Kind kind = Kind::kWord;
  std::string text;
  std::vector<Term> items;
  std::vector<int64_t> dims;
  std::string label;         // Of an argument written `label=term`.
  bool has_values = false;   // Whether a tensor has braces.
  bool is_constant = false;  // Whether a tensor is marked `const`.

  bool IsWord(std::string_view word) const { return kind == Kind::kWord && text == word; }
};

struct Statement {
  int line = 0;
  bool check_gradient = false;
  std::vector<std::string> names;
  Term expression;

  std::vector<Term> results;
  std::optional<double> tolerance;
  std::optional<Term> static_shape;
  int error_code = 0;  // A TF_Code.
  std::string error_text;
};

struct Case {
  int line = 0;
  std::string name;
  bool ours_only = false;
  std::vector<Statement> statements;
};

// Throws std::runtime_error, naming the line, if `source` is malformed.
std::vector<Case> ParseCases(std::string_view source);
// The same for a file.
std::vector<Case> ReadCases(const std::string& path);

// "INVALID_ARGUMENT" for 3.
std::string_view CodeName(int code);

}  // namespace runnel::optest
