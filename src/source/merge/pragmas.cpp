#include "source/merge/pragmas.h"

#include "base/sorted.h"

#include <fmt/core.h>

namespace tare::merge {
namespace {

enum class Action : std::uint8_t { None, Set, Push, Pop };

/// `opening` and `closing` are the pragmas between which it has no further effect.
struct Setting {
  Action action = Action::None;
  std::string_view stack;
  std::string opening;
  std::string closing;
};

Setting setting_of(const Pragma &pragma) {
  std::vector<std::string_view> words = names_in(pragma.text);
  words.resize(3);
  const auto stacked = [](std::string_view verb, std::string_view stack, const char *push,
                          const char *pop) {
    return verb.starts_with("push")  ? Setting{Action::Push, stack, "", pop}
           : verb.starts_with("pop") ? Setting{Action::Pop, stack}
                                     : Setting{Action::Set, stack, push, pop};
  };
  if (words[0] == "pack") {
    return is_any(words[1], {"push", "pop"}) ? stacked(words[1], "pack", "", "pack(pop)")
                                             : Setting{Action::Set, "pack", "", "pack()"};
  }
  if (words[1] == "diagnostic") {
    return stacked(words[2], "diagnostic", "GCC diagnostic push", "GCC diagnostic pop");
  }
  if (words[1] == "visibility") {
    return stacked(words[2], "visibility", "", "GCC visibility pop");
  }
  if (words[0] == "GCC" &&
      is_any(words[1], {"optimize", "target", "push_options", "pop_options"})) {
    return stacked(words[1], "options", "GCC push_options", "GCC pop_options");
  }
  const bool is_clangs = words[0] == "clang";
  const std::string reset = words[0] == "STDC" ? fmt::format("STDC {} DEFAULT", words[1])
                            : words[0] == "scalar_storage_order"  ? "scalar_storage_order default"
                            : words[0] == "ms_struct"             ? "ms_struct off"
                            : is_clangs && words[1] == "optimize" ? "clang optimize on"
                            : is_clangs && words[1] == "section"
                                ? R"(clang section bss="" data="" rodata="" text="")"
                                : "";
  return {reset.empty() ? Action::None : Action::Set, "", "", reset};
}

template <class Wanted> std::vector<const Pragma *> lasting(const UnitFacts &facts, Wanted wanted) {
  std::vector<const Pragma *> found;
  for (const Pragma &pragma : facts.pragmas) {
    const Setting setting = wanted(pragma) ? setting_of(pragma) : Setting();
    const auto shares_stack = [&](const Pragma *other) {
      return setting_of(*other).stack == setting.stack;
    };
    const auto push = std::find_if(found.rbegin(), found.rend(), [&](const Pragma *other) {
      return setting.action == Action::Pop && shares_stack(other) &&
             setting_of(*other).action == Action::Push;
    });
    if (push != found.rend()) {
      found.erase(std::remove_if(std::prev(push.base()), found.end(), shares_stack), found.end());
    } else if (setting.action != Action::None) {
      found.push_back(&pragma);
    }
  }
  return found;
}

} // namespace

bool sets_state(const Pragma &pragma) { return setting_of(pragma).action != Action::None; }

std::vector<const Pragma *> lasting_pragmas(const UnitFacts &facts, Index inclusion, Span bytes) {
  return lasting(facts, [&](const Pragma &pragma) {
    return pragma.inclusion == inclusion && bytes.contains(pragma.offset);
  });
}

std::pair<Words, Words> pragma_brackets(const UnitFacts &facts) {
  Words openings;
  Words closings;
  for (const Pragma *pragma : lasting(facts, [](const Pragma &) { return true; })) {
    const Setting setting = setting_of(*pragma);
    if (const std::string closing = "#pragma " + setting.closing;
        setting.action == Action::Push ||
        (setting.action == Action::Set && !has_word(closings, closing))) {
      append(openings, setting.opening.empty() ? Words() : Words{"#pragma " + setting.opening});
      closings.insert(closings.begin(), closing);
    }
  }
  return {openings, closings};
}

bool is_out_of_place(const FileText &file, const Directive &directive) {
  return directive.name == "pragma" &&
         (file.word(directive, 0) == "once" ||
          is_any(file.word(directive, 1), {"system_header", "poison"}));
}

} // namespace tare::merge
