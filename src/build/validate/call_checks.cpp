#include "build/validate/call_checks.h"

#include <llvm/ADT/StringRef.h>

namespace tare {
namespace {

using CallCounts = CallGraph::mapped_type;

bool is_stack_check(std::string_view name) { return name.starts_with("__stack_chk_fail"); }

bool is_fortified(std::string_view name) {
  return name.starts_with("__") && name.ends_with("_chk") && name.size() > 6;
}

/// `strcpy` for `__strcpy_chk`; other names are returned unchanged.
std::string_view get_unfortified_name(std::string_view name) {
  return is_fortified(name) ? name.substr(2, name.size() - 6) : name;
}

// Compilers turn the members of each family into one another.
constexpr std::string_view copy_family = "memcpy";
constexpr std::string_view format_family = "sprintf";

/// The family of a C library function that checks the size of its destination when it is
/// fortified. Empty for other functions, such as `printf`, whose checks need no size.
std::string_view get_buffer_function_family(std::string_view callee) {
  const std::string_view name = get_unfortified_name(callee);
  if (is_any(name, {"memcpy", "memmove", "mempcpy", "memset", "strcpy", "stpcpy", "strncpy",
                    "stpncpy", "strcat", "strncat"})) {
    return copy_family;
  }
  if (is_any(name, {"sprintf", "vsprintf", "snprintf", "vsnprintf"})) {
    return format_family;
  }
  // clang-format off
  return starts_with_any(name, {"wcs", "wcp", "wmem", "mbsr", "mbsn", "mbstowcs"}) || is_any(name, {
      "read", "pread", "pread64", "fread", "fread_unlocked", "gets", "fgets", "fgets_unlocked",
      "fgetws", "recv", "recvfrom", "readlink", "readlinkat", "realpath", "getcwd", "getwd",
      "gethostname", "getdomainname", "getlogin_r", "getgroups", "ttyname_r", "ptsname_r", "confstr",
      "poll", "ppoll", "explicit_bzero", "strlcpy", "strlcat", "swprintf", "vswprintf", "wctomb",
      "wcrtomb"}) ? name : "";
  // clang-format on
}

unsigned get_call_count(const CallCounts &calls, std::string_view callee) {
  const auto entry = calls.find(callee);
  return entry == calls.end() ? 0 : entry->second;
}

/// Compares one function, as `graph` has it, with the same function in `other_graph`.
class FunctionView {
public:
  FunctionView(const CallGraph &graph, const CallGraph &other_graph, const std::string &function)
      : direct_calls(graph.at(function)) {
    const CallCounts &other_calls = other_graph.at(function);
    own_calls = collect_calls(graph, function, [&](const std::string &callee, unsigned) {
      return !other_graph.contains(callee);
    });
    extended_calls = collect_calls(graph, function, [&](const std::string &callee, unsigned count) {
      return count > get_call_count(other_calls, callee);
    });
  }

  const CallCounts &direct_calls;
  /// With the calls of callees that the other build has inlined everywhere.
  CallCounts own_calls;
  /// With the calls of callees that the other build may have inlined here.
  CallCounts extended_calls;
  bool has_extra_callee = false;

private:
  template <class Predicate>
  CallCounts collect_calls(const CallGraph &graph, const std::string &function,
                           Predicate should_descend) {
    CallCounts total;
    NameSet visited{function};
    for (Words worklist{function}; !worklist.empty();) {
      const CallCounts &calls = graph.at(worklist.back());
      worklist.pop_back();
      for (const auto &[callee, count] : calls) {
        total[callee] += count;
        if (graph.contains(callee) && !is_hardening_function(callee) &&
            get_buffer_function_family(callee).empty() && should_descend(callee, count) &&
            visited.insert(callee).second) {
          worklist.push_back(callee);
          has_extra_callee = true;
        }
      }
    }
    return total;
  }
};

template <class Predicate> unsigned count_calls(const CallCounts &calls, Predicate predicate) {
  unsigned total = 0;
  for (const auto &[callee, count] : calls) {
    total += predicate(callee) ? count : 0;
  }
  return total;
}

unsigned count_family_calls(const CallCounts &calls, std::string_view family, bool fortified) {
  return count_calls(calls, [&](std::string_view callee) {
    return is_fortified(callee) == fortified && get_buffer_function_family(callee) == family;
  });
}

/// A check needs the size of the destination, which a callee that is no longer inlined cannot see.
bool loses_fortify_check(const FunctionView &before, const FunctionView &after,
                         std::string_view family) {
  const unsigned expected_count = count_family_calls(before.own_calls, family, true);
  const unsigned direct_count = count_family_calls(after.direct_calls, family, true);
  if (direct_count >= expected_count) {
    return false;
  }
  if (count_family_calls(after.extended_calls, family, false) >
      count_family_calls(before.extended_calls, family, false)) {
    return true;
  }
  const bool callee_has_check =
      count_family_calls(after.extended_calls, family, true) > direct_count;
  // `__sprintf_chk` is called even when the size is unknown, and an unchecked copy may be expanded
  // in place. With no new callee, the compiler has merged two checks or proved one unnecessary.
  return family == format_family ? callee_has_check : after.has_extra_callee && !callee_has_check;
}

void compare_hardening(const std::string &function, const FunctionView &before,
                       const FunctionView &after, ManifestDifferences &differences) {
  if (count_calls(before.own_calls, is_stack_check) != 0 &&
      count_calls(after.extended_calls, is_stack_check) == 0) {
    const bool has_buffer = count_calls(before.direct_calls, is_stack_check) == 0 ||
                            count_calls(before.own_calls, [](std::string_view callee) {
                              return !get_buffer_function_family(callee).empty();
                            }) != 0;
    differences.push_back({ManifestField::StackProtector, function,
                           has_buffer ? Words{std::string(buffer_marker)} : Words(), std::nullopt});
  }
  for (const auto &[callee, count] : before.own_calls) {
    if (const std::string_view family = get_buffer_function_family(callee);
        is_fortified(callee) && !family.empty() && loses_fortify_check(before, after, family)) {
      differences.push_back({ManifestField::FortifyCheck, function, Words{callee}, std::nullopt});
      return;
    }
  }
}

/// The exports that `view` calls through the PLT or GOT, and `other_view` does not.
Words find_unmatched_interposable_calls(const FunctionView &view, const FunctionView &other_view) {
  Words exports;
  for (const auto &[callee, count] : view.own_calls) {
    if (callee.starts_with(interposable_prefix) && !other_view.extended_calls.contains(callee)) {
      exports.push_back(callee.substr(interposable_prefix.size()));
    }
  }
  return exports;
}

} // namespace

bool is_hardening_function(std::string_view name) {
  return is_stack_check(name) || is_fortified(name);
}

ManifestDifferences compare_call_graphs(const CallGraph &original, const CallGraph &candidate) {
  ManifestDifferences differences;
  for (const auto &[function, calls] : original) {
    if (!candidate.contains(function)) {
      continue;
    }
    const FunctionView before(original, candidate, function);
    const FunctionView after(candidate, original, function);
    compare_hardening(function, before, after, differences);
    if (Words lost = find_unmatched_interposable_calls(before, after); !lost.empty()) {
      differences.push_back({ManifestField::Interposition, function, lost, std::nullopt});
    }
    if (Words gained = find_unmatched_interposable_calls(after, before); !gained.empty()) {
      differences.push_back({ManifestField::Interposition, function, std::nullopt, gained});
    }
  }
  return differences;
}

} // namespace tare
