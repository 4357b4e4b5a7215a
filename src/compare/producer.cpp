#include "compare/producer.h"

#include "toolchain/compiler_options.h"
#include "toolchain/language_standard.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>

#include <algorithm>
#include <utility>

namespace tare {
namespace {

using llvm::StringRef;
using namespace llvm::dwarf;

/// Options that leave no trace in code or data, or that another fact already covers.
bool is_irrelevant(const CompilerOptionInfo &info, StringRef subject) {
  // GCC's LTO back end records its internal options too.
  return info.has_any(compiler_trait::NoEffectOnCode | compiler_trait::LinkOnly) ||
         starts_with_any(subject, {"lto-", "ltrans", "resolution", "linker-output", "offload-",
                                   "use-linker-plugin", "plugin", "permissive"}) ||
         subject.equals_insensitive("pie");
}

/// GCC's driver adds its configured target options to every command line.
bool is_default_machine_option(StringRef option) {
  return option == "none" || option == "-march=x86-64" ||
         starts_with_any(option, {"-mtune=generic", "-march=i686", "-mlittle-endian", "-mabi=lp64",
                                  "-march=armv7-a+fp", "-mfloat-abi=hard", "-mthumb",
                                  "-mtls-dialect=", "-march=rv64imafdc", "-misa-spec="});
}

std::string standard_named(StringRef name) {
  const std::string revision = get_standard_revision(name);
  return revision.empty() ? name.str() : "c" + revision;
}

/// The last word on each subject, in a stable order.
class CommandLine {
public:
  explicit CommandLine(const Words &words) {
    bool is_first = true;
    for (const Words &option : split_compiler_options(words)) {
      const StringRef word = option.front();
      const bool is_program_name = std::exchange(is_first, false);
      if (option.size() == 2 && is_any(word, {"--param", "-mllvm"})) {
        add("--param=" + option.back());
      } else if (word.starts_with("-")) {
        has_options = true;
        add(word);
      } else if (!is_program_name && source.empty() &&
                 starts_with_any(word.rsplit('.').second, {"c", "C"})) {
        source = word;
      }
    }
  }

  /// Removes the option on a subject, and returns "on", "off" or its value; empty if there is none.
  std::string take(const std::string &subject) {
    const auto entry = switches_.extract(subject);
    const StringRef word = entry ? StringRef(entry.mapped()) : "";
    return word.empty()                ? ""
           : word.starts_with("-fno-") ? "off"
           : word.contains('=')        ? word.split('=').second.str()
                                       : "on";
  }
  [[nodiscard]] std::string switches() const { return joined(switches_); }
  [[nodiscard]] std::string machine() const { return joined(machine_); }
  [[nodiscard]] std::string debug() const { return joined(debug_); }

  bool has_options = false;
  std::string source; ///< The first that it names.
  std::string optimisation = "-O0";
  std::string standard;
  std::string stack_protector;

private:
  using BySubject = std::map<std::string, std::string>;
  static std::string joined(const BySubject &words) {
    return words.empty() ? "none" : llvm::join(llvm::make_second_range(words), " ");
  }

  void add(StringRef word) {
    if (word.starts_with("-O")) {
      optimisation = word == "-O" ? "-O1" : word == "-O4" ? "-O3" : word.str();
    } else if (word.consume_front("-std=") || word.consume_front("--std=")) {
      standard = standard_named(word);
    } else if (word.starts_with("-g")) {
      add_debug(word);
    } else if (word.starts_with("-fstack-protector") || word == "-fno-stack-protector") {
      stack_protector = word.starts_with("-fno-")     ? "off"
                        : word == "-fstack-protector" ? "basic"
                                                      : word.rsplit('-').second.str();
    } else if (word.starts_with("--param")) {
      switches_[word.rsplit('=').first.str()] = word.str();
    } else if (word == "-pg") {
      switches_[word.str()] = word.str();
    } else if (word.starts_with("-f") || word.starts_with("-m")) {
      StringRef subject = word.drop_front(2);
      subject.consume_front("no-");
      const CompilerOptionInfo info = get_compiler_option_info({word.str()});
      const bool adds = word[1] == 'f' && info.has_any(compiler_trait::Accumulates);
      if (word[1] == 'm' || !is_irrelevant(info, subject)) {
        (word[1] == 'm' ? machine_
                        : switches_)[(adds ? subject : subject.split('=').first).lower()] =
            word.str();
      }
    }
  }

  void add_debug(StringRef word) {
    if (word == "-g1" || word == "-g3" || word == "-ggdb3" || word == "-ggdb1" ||
        word == "-gline-tables-only") {
      debug_["level"] = word.ends_with("3") ? "-g3" : "-g1";
    } else if (word == "-g2" || word == "-ggdb2") {
      debug_.erase("level");
    } else if (word.starts_with("-gdwarf-") || word == "-gsplit-dwarf" || word == "-gdwarf64") {
      debug_[word.rtrim("2345").str()] = word.str();
      std::erase_if(debug_, [](const auto &entry) { return entry.second == "-gdwarf-5"; });
    }
  }

  BySubject switches_, machine_, debug_;
};

void record_options(Facts &facts, CommandLine &options, Language language,
                    std::string_view evidence) {
  const auto record = [&](Setting setting, const std::string &given, std::string_view otherwise) {
    facts[setting] = {given.empty() ? std::string(otherwise) : given, Certainty::Recorded,
                      std::string(evidence), given.empty()};
  };
  const auto record_switch = [&](Setting setting, const std::string &subject,
                                 std::string_view otherwise) {
    const std::string given = options.take(subject);
    record(setting, given.empty() ? std::string(otherwise) : given == "none" ? "off" : given, "");
  };
  record(Setting::Optimisation, options.optimisation, "");
  if (!options.standard.empty()) {
    record(Setting::Standard, options.standard, "");
  }
  const std::string lto = options.take("lto");
  record(Setting::Lto, lto.empty() || lto == "off" ? "off" : "on", "");
  record_switch(Setting::FunctionSections, "function-sections", "off");
  record_switch(Setting::DataSections, "data-sections", "off");
  record_switch(Setting::ControlFlow, "cf-protection", "off");
  record(Setting::StackProtector, options.stack_protector.empty() ? "off" : options.stack_protector,
         "");
  record_switch(Setting::Exceptions, "exceptions", language == Language::Cxx ? "on" : "off");
  record_switch(Setting::Rtti, "rtti", "on");
  if (language != Language::Cxx) {
    facts.erase(Setting::Rtti);
  }
  // GCC's driver passes the platform's default on as if it were given.
  const bool no_asynchronous = options.take("asynchronous-unwind-tables") == "off";
  const std::string tables = options.take("unwind-tables");
  record(Setting::UnwindTables,
         no_asynchronous && tables != "on"   ? "off"
         : tables == "on" && no_asynchronous ? "synchronous"
                                             : "default",
         "");
  const std::string machine = options.machine();
  facts[Setting::CpuOptions] = {machine, Certainty::Recorded, std::string(evidence),
                                llvm::all_of(llvm::split(machine, ' '), is_default_machine_option)};
  record(Setting::Options, options.switches(), "");
  record(Setting::DebugLevel, options.debug(), "");
}

} // namespace

std::string compiler_in(std::string_view text) {
  StringRef rest = text;
  const auto version = [](StringRef from) {
    return from.take_while([](char letter) { return llvm::isDigit(letter) || letter == '.'; })
        .str();
  };
  if (const std::size_t at = rest.find("clang version "); at != StringRef::npos) {
    return "Clang " + version(rest.substr(at + 14));
  }
  if (rest.consume_front("GCC: ")) {
    return "GCC " + version(rest.substr(rest.rfind(") ") + 2));
  }
  if (rest.consume_front("GNU ") && !rest.starts_with("AS")) {
    return "GCC " + version(rest.split(' ').second);
  }
  return "";
}

Producer parse_producer(std::string_view text, Language language, std::string_view evidence) {
  Producer producer;
  const std::string compiler = compiler_in(text);
  const bool is_gcc = compiler.starts_with("GCC");
  producer.is_clang = !is_gcc && StringRef(text).contains("clang");
  if (!compiler.empty() || (!producer.is_clang && !text.empty())) {
    producer.facts[Setting::Compiler] = {compiler.empty() ? std::string(text) : compiler,
                                         Certainty::Recorded, std::string(evidence)};
  }
  const Words words = split_words(text);
  CommandLine options(words);
  producer.has_options = options.has_options && (is_gcc || producer.is_clang);
  producer.source = options.source;
  // GCC names the standard after "GNU", whether or not an option chose it.
  if (const StringRef dialect = words.size() > 1 ? StringRef(words[1]) : "";
      is_gcc && dialect.size() > 2 && dialect.starts_with("C") &&
      llvm::isDigit(dialect.drop_back().back())) {
    producer.facts[Setting::Standard] = {standard_named(dialect.lower()), Certainty::Recorded,
                                         std::string(evidence), true};
    language = dialect.contains('+') ? Language::Cxx : Language::C;
  } else if (language == Language::Other && !producer.source.empty()) {
    language = producer.source.ends_with(".c") ? Language::C : Language::Cxx;
  }
  if (producer.has_options) {
    record_options(producer.facts, options, language, evidence);
  }
  return producer;
}

Facts parse_options(const Words &flags, Language language, std::string_view evidence) {
  Facts facts;
  CommandLine options(flags);
  record_options(facts, options, language, evidence);
  facts.erase(Setting::DebugLevel);
  return facts;
}

Language language_of(std::uint16_t code) {
  const auto language = static_cast<SourceLanguage>(code);
  return code == DW_LANG_Mips_Assembler ? Language::Assembly
         : isCPlusPlus(language)        ? Language::Cxx
         : isC(language)                ? Language::C
                                        : Language::Other;
}

std::string standards_of(std::uint16_t code) {
  switch (code) {
  case DW_LANG_C89:
  case DW_LANG_C:
    return "c89";
  case DW_LANG_C99:
    return "c99";
  case DW_LANG_C11:
    return "c11|c17|c23";
  case DW_LANG_C_plus_plus:
    return "c++98";
  case DW_LANG_C_plus_plus_11:
    return "c++11";
  case DW_LANG_C_plus_plus_14:
    return "c++14|c++17|c++20|c++23|c++26";
  default:
    return "";
  }
}

} // namespace tare
