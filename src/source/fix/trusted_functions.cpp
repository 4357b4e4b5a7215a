#include "source/fix/trusted_functions.h"

#include "source/fix/library.h"

#include <re2/re2.h>

namespace tare::fix {
namespace {

using namespace clang;

// clang-format off
bool is_trusted_c_function(std::string_view name) {
  return is_any(name, {
      // Memory and strings.
      "memcmp", "bcmp", "memchr", "char_memchr", "memrchr", "rawmemchr", "memmem", "memccpy",
      "mempcpy", "strlen", "strnlen", "strcmp", "strncmp", "strcasecmp", "strncasecmp", "strcoll",
      "strverscmp", "strxfrm", "strcpy", "strncpy", "stpcpy", "stpncpy", "strlcpy", "strcat",
      "strncat", "strlcat", "strdup", "strndup", "strchr", "strrchr", "strchrnul", "strstr",
      "strcasestr", "strspn", "strcspn", "strpbrk", "wcslen", "wcscmp", "wcsncmp", "wcscpy",
      "wcsncpy", "wcscat", "wcschr", "wcsrchr", "wcsstr", "wmemcmp", "wmemchr", "wmemcpy",
      "wmemmove", "mbstowcs", "wcstombs", "mbrtowc", "fnmatch", "regcomp", "regexec",
      // Parsing and searching.
      "atoi", "atol", "atoll", "atof", "strtol", "strtoll", "strtoul", "strtoull", "strtoimax",
      "strtoumax", "strtof", "strtod", "strtold", "sscanf", "fscanf", "scanf", "strftime",
      "strptime", "getopt", "getopt_long", "getopt_long_only", "qsort", "bsearch", "lfind",
      // Output.
      "puts", "fputs", "fputs_unlocked", "fputws", "fwrite", "fwrite_unlocked", "perror", "write",
      "pwrite", "send", "sendto", "assert_fail",
      // Paths and the environment.
      "fopen", "freopen", "fdopen", "popen", "open", "openat", "opendir", "access", "stat", "lstat",
      "mkdir", "rmdir", "chdir", "chmod", "unlink", "remove", "rename", "readlink", "realpath",
      "getenv", "setenv", "unsetenv", "system", "setlocale", "gettext", "dgettext", "dcgettext",
      "ngettext", "atexit"});
}

bool is_trusted_standard_class(std::string_view name) {
  return is_any(name, {"locale", "_Rb_tree_node_base", "_List_node_base", "_Prime_rehash_policy"});
}
// clang-format on

/// The x86 and Arm vector intrinsics that read memory.
bool is_vector_load(llvm::StringRef name) {
  static const RE2 pattern("_mm\\d*_\\w*(load|lddqu|gather|broadcast|prefetch)\\w*|"
                           "ia32_(gather|load)\\w*|(neon_)?vld[1-4]\\w*");
  return RE2::FullMatch(name.str(), pattern);
}

void collect_string_literals(const Stmt *statement, std::vector<const StringLiteral *> &literals) {
  if (const auto *literal = dyn_cast_or_null<StringLiteral>(statement)) {
    literals.push_back(literal);
  } else if (statement != nullptr) {
    for (const Stmt *child : statement->children()) {
      collect_string_literals(child, literals);
    }
  }
}

/// Whether the value of `format` is one of the string literals in it, or a translation of one.
bool is_literal_format(const Expr &format) {
  const Expr *inner = format.IgnoreParenCasts();
  if (const auto *choice = dyn_cast<ConditionalOperator>(inner)) {
    return is_literal_format(*choice->getTrueExpr()) && is_literal_format(*choice->getFalseExpr());
  }
  const auto *call = dyn_cast<CallExpr>(inner);
  if (call == nullptr || call->getDirectCallee() == nullptr) {
    return isa<StringLiteral>(inner);
  }
  return get_undecorated_name(*call->getDirectCallee()).ends_with("gettext") &&
         std::ranges::any_of(call->arguments(), [](const Expr *argument) {
           return isa<StringLiteral>(argument->IgnoreParenCasts());
         });
}

bool has_pointer_conversion(const StringLiteral *literal) {
  static const RE2 pattern("(^|[^%])(%%)*%[-+ #'*.$0-9]*p", RE2::Latin1);
  std::string text;
  for (unsigned index = 0; index < literal->getLength(); ++index) {
    text += static_cast<char>(literal->getCodeUnit(index));
  }
  return RE2::PartialMatch(text, pattern);
}

} // namespace

std::string_view get_undecorated_name(const FunctionDecl &function) {
  llvm::StringRef name = function.getIdentifier() != nullptr ? function.getName() : "";
  name.consume_front("__builtin_");
  name.consume_front("__");
  name.consume_back("_chk");
  return {name.data(), name.size()};
}

bool is_formatting_function(const FunctionDecl &function) {
  std::string_view name = get_undecorated_name(function);
  if (name.starts_with('v')) {
    name.remove_prefix(1);
  }
  return function.isExternC() &&
         is_any(name, {"printf", "fprintf", "dprintf", "sprintf", "snprintf", "asprintf", "wprintf",
                       "fwprintf", "swprintf", "syslog", "err", "errx", "warn", "warnx", "error"});
}

bool ignores_pointee_bytes(const FunctionDecl &function) {
  // clang-format off
  return function.isTrivial() || function.isReplaceableGlobalAllocationFunction() ||
         function.isReservedGlobalPlacementOperator() ||
         ((function.getBuiltinID() != 0 || function.isExternC()) &&
          is_any(get_undecorated_name(function), {
              "memcpy", "memmove", "memset", "bzero", "free", "realloc", "operator_new",
              "operator_delete", "move", "move_if_noexcept", "forward", "forward_like", "as_const",
              "addressof", "launder", "assume_aligned", "prefetch", "constant_p", "object_size",
              "dynamic_object_size", "va_start", "va_end", "va_copy"}));
  // clang-format on
}

bool is_trusted_function(const FunctionDecl &function) {
  const std::string_view name = get_undecorated_name(function);
  if (ignores_pointee_bytes(function) || is_formatting_function(function)) {
    return true;
  }
  if (is_standard(function)) {
    const auto *method = dyn_cast<CXXMethodDecl>(&function);
    return name == "_Hash_bytes" ||
           (method != nullptr && method->getParent()->getName() == "_Hash_impl");
  }
  // For C++, glibc declares `strchr` and its like as overloads with C++ linkage.
  return function.getDeclContext()->getRedeclContext()->isTranslationUnit() &&
         (is_trusted_c_function(name) || is_vector_load(name));
}

bool is_trusted_parameter(const FunctionDecl &function, QualType type) {
  if (is_trusted_function(function)) {
    return true;
  }
  const QualType pointee = type->getPointeeType().isNull() ? type : type->getPointeeType();
  return is_standard(function) &&
         ((pointee->isAnyCharacterType() && pointee.isConstQualified()) ||
          (type->isReferenceType() && pointee->isArithmeticType()) || is_value_class(pointee) ||
          is_iterator(pointee) || is_trusted_standard_class(standard_name(pointee)));
}

FormatKind classify_format(const Call &call) {
  const std::size_t named_count = call.callee != nullptr ? call.callee->getNumParams() : 0;
  if (named_count == 0 || named_count > call.arguments.size()) {
    return FormatKind::Unknown;
  }
  const Expr &format = *call.arguments[named_count - 1];
  std::vector<const StringLiteral *> literals;
  collect_string_literals(&format, literals);
  if (std::ranges::any_of(literals, has_pointer_conversion)) {
    return FormatKind::WithPointer;
  }
  return is_literal_format(format) ? FormatKind::WithoutPointer : FormatKind::Unknown;
}

} // namespace tare::fix
