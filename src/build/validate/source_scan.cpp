#include "build/validate/source_scan.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <re2/re2.h>

namespace tare {
namespace {

bool is_identifier_character(char character) {
  return llvm::isAlnum(character) || character == '_' || character == '$' ||
         !llvm::isASCII(character);
}

/// The length of the string or character literal at the start of `text`.
std::size_t get_literal_length(llvm::StringRef text, bool is_raw) {
  if (is_raw) {
    const std::string terminator = ")" + text.slice(1, text.find('(')).str() + "\"";
    return std::min(text.find(terminator), text.size()) + terminator.size();
  }
  std::size_t index = 1;
  while (index < text.size() && text[index] != text.front() && text[index] != '\n') {
    index += text[index] == '\\' ? 2 : 1;
  }
  return index + 1;
}

/// The name of the function that `tokens` define, if its body only stores zeros through its first
/// parameter. A plain `memset` counts only with `is_fortified`, since a flag keeps it otherwise.
std::string match_wipe_function(llvm::ArrayRef<llvm::StringRef> tokens, bool is_fortified) {
  static const RE2 definition(R"((?:extern )?void (\w+) \( [^,()]*\*[^,()]*(,[^,()]*)?\) \{ (.*))");
  static const RE2 call(R"((\w+) \()");
  static const RE2 zeroing_loop(R"((for|while) \(.*(\]|\+ \+|\* \w+) = (0|'\\0') ;)");
  constexpr std::size_t max_token_count = 100;
  std::string name;
  std::string size_parameter;
  std::string body;
  if (tokens.size() > max_token_count ||
      !RE2::FullMatch(llvm::join(tokens, " "), definition, &name, &size_parameter, &body)) {
    return "";
  }
  bool calls_memset = false;
  re2::StringPiece rest(body);
  for (std::string callee; RE2::FindAndConsume(&rest, call, &callee);) {
    if (is_any(callee, {"memset", "bzero"})) {
      calls_memset = true;
    } else if (!is_any(callee, {"for", "while", "if", "sizeof"})) {
      return "";
    }
  }
  const bool has_zeroing_loop = !size_parameter.empty() &&
                                size_parameter.find('*') == std::string::npos &&
                                RE2::PartialMatch(body, zeroing_loop);

  return has_zeroing_loop || (calls_memset && is_fortified) ? name : "";
}

class SourceScanner {
public:
  SourceScan scan(llvm::StringRef text) {
    is_fortified_ = text.contains("__builtin___memset_chk");
    llvm::StringRef previous;
    while (!(text = text.ltrim()).empty()) {
      const char first = text.front();
      std::size_t length = 1;
      if (first == '#') {
        length = text.find('\n');
        scan_directive(text.take_front(length));
      } else if (first == '"' || first == '\'') {
        length = get_literal_length(text, first == '"' && previous.end() == text.begin() &&
                                              is_any(previous, {"R", "LR", "uR", "UR", "u8R"}));
        scan_literal(text.take_front(length).drop_front(), previous);
      } else if (llvm::isDigit(first)) {
        length = text.find_if_not([](char character) {
          return is_identifier_character(character) || character == '.' || character == '\'';
        });
        scan_number(text.take_front(length), previous);
      } else if (is_identifier_character(first)) {
        length = text.find_if_not(is_identifier_character);
        scan_identifier(text.take_front(length));
      } else {
        scan_punctuator(first, previous);
      }
      if (first != '#') {
        previous = text.take_front(length);
        tokens_.push_back(previous);
      }
      text = text.substr(std::min(length, text.size()));
    }
    return std::move(result_);
  }

private:
  /// The declaration or statement that is being read at one depth of braces.
  struct Declaration {
    std::size_t first_token = 0;
    std::vector<llvm::StringRef> identifiers;
    bool is_used = false;
    bool has_parameters = false;
    bool has_initializer = false;
  };

  /// A line marker is `# LINE "FILE" FLAGS`, where flag 3 means a system header.
  void scan_directive(llvm::StringRef line) {
    if (line.starts_with("# ")) {
      is_in_system_header_ = line.rsplit('"').second.contains('3');
    } else if (!is_in_system_header_ && line.contains("FENV_ACCESS") && line.contains("ON")) {
      result_.accesses_floating_point_environment = true;
    }
  }

  /// `text` is without its opening quote.
  void scan_literal(llvm::StringRef text, llvm::StringRef previous) {
    if (attribute_depth_ == 0) {
      scopes_.back().is_used = scopes_.back().is_used ||
                               (scopes_.size() == 1 && starts_with_any(text, {"@(#)", "$Id:"}));
    } else if (previous == "(" && is_any(tokens_.end()[-2], {"section", "__section__"})) {
      section_name_ = text.rtrim('"');
    } else if (!section_name_.empty()) {
      section_name_ += text.rtrim('"');
    }
  }

  void scan_number(llvm::StringRef number, llvm::StringRef previous) {
    const bool is_hexadecimal = number.starts_with_insensitive("0x");
    if (!is_in_system_header_ &&
        (previous == "." ||
         number.find_first_of(is_hexadecimal ? ".pP" : ".eE") != llvm::StringRef::npos)) {
      result_.has_floating_point = true;
    }
  }

  [[nodiscard]] bool is_floating_point_type(llvm::StringRef name) const {
    return floating_point_types_.contains(name) || starts_with_any(name, {"_Float", "__float"});
  }

  void scan_identifier(llvm::StringRef name) {
    if (attribute_depth_ > 0) {
      scopes_.back().is_used =
          scopes_.back().is_used || is_any(name, {"used", "__used__", "retain", "__retain__"});
      result_.has_ifunc = result_.has_ifunc || is_any(name, {"ifunc", "__ifunc__"});
      return;
    }
    scopes_.back().identifiers.push_back(name);
    if (!is_in_system_header_) {
      result_.has_floating_point = result_.has_floating_point || is_floating_point_type(name);
      result_.accesses_floating_point_environment = result_.accesses_floating_point_environment ||
                                                    is_floating_point_environment_function(name);
    }
  }

  void scan_punctuator(char character, llvm::StringRef previous) {
    if (attribute_depth_ > 0) {
      if (!section_name_.empty()) {
        result_.section_names.insert(std::exchange(section_name_, ""));
      }
      attribute_depth_ += character == '(' || character == '[' ? 1 : 0;
      attribute_depth_ -= character == ')' || character == ']' ? 1 : 0;
    } else if ((character == '(' && is_any(previous, {"__attribute__", "__attribute"})) ||
               (character == '[' && previous == "[")) {
      attribute_depth_ = 1;
    } else if (character == '(') {
      scopes_.back().has_parameters = true;
    } else if (character == '=') {
      scopes_.back().has_initializer = true;
    } else if (character == ';') {
      finish_declaration();
    } else if (character == '{') {
      scopes_.push_back({.first_token = tokens_.size() + 1});
    } else if (character == '}' && scopes_.size() > 1) {
      scopes_.pop_back();
      // A function body ends its declaration. A class body or an initializer does not.
      const Declaration &outer = scopes_.back();
      if (!is_in_system_header_ && outer.has_parameters && result_.wipe_function.empty()) {
        result_.wipe_function = match_wipe_function(
            llvm::ArrayRef(tokens_).drop_front(outer.first_token), is_fortified_);
      }
      if ((outer.has_parameters && !outer.has_initializer) ||
          std::ranges::count(outer.identifiers, "namespace") != 0) {
        finish_declaration();
      }
    }
  }

  void finish_declaration() {
    if (const auto &names = scopes_.back().identifiers;
        !scopes_.back().has_parameters && names.size() > 2 && names.front() == "typedef" &&
        is_floating_point_type(names.end()[-2])) {
      floating_point_types_.insert(names.back());
    }
    if (scopes_.back().is_used) {
      for (const llvm::StringRef name : scopes_.back().identifiers) {
        result_.used_identifiers.emplace(name);
      }
    }
    scopes_.back() = {.first_token = tokens_.size() + 1};
  }

  SourceScan result_;
  std::vector<Declaration> scopes_{1};
  std::vector<llvm::StringRef> tokens_; ///< Those before the current one.
  std::string section_name_;            ///< While its string literals are being read.
  llvm::StringSet<> floating_point_types_{"float", "double"};
  int attribute_depth_ = 0;
  bool is_fortified_ = false;
  bool is_in_system_header_ = false;
};

} // namespace

bool is_floating_point_environment_function(std::string_view name) {
  return is_any(name, {"fesetround", "fesetenv", "feupdateenv", "feholdexcept", "fetestexcept",
                       "fegetexceptflag", "feenableexcept", "fesetmode", "_mm_setcsr", "_mm_getcsr",
                       "__builtin_ia32_ldmxcsr", "__set_FPSCR"}) ||
         name.starts_with("_MM_SET_");
}

SourceScan scan_preprocessed_source(std::string_view text) { return SourceScanner().scan(text); }

} // namespace tare
