// Gives each object of a link an identity that is the same in every replay.
#pragma once

#include "build/validate/unit_analysis.h"
#include "elf/input.h"

namespace tare {

struct InputObject {
  std::string name;        ///< `path` or `archive(member)`, with the recorded path.
  bool is_project = false; ///< The recorded command names it, as opposed to the compiler driver.
  bool is_member = false;
  /// Several if an archive has several members of this name, or if it is a partial link.
  std::vector<const Step *> units;
  std::vector<ObjectSummary> summaries;
};

/// The files and archive members that a traced link loaded, in order, each once.
std::vector<LinkerInput> get_linked_inputs(const Built &link_result);

/// Safe to share between threads.
class InputIndex {
public:
  /// A unit that `analyses` lacks is summarized from the first file that is linked for it.
  InputIndex(const Step &link, const Replay &replay, const ScriptPatterns &script,
             const UnitAnalyses &analyses);

  /// Null for a shared library, a script, or an object that the link itself generated.
  const InputObject *find_object(const LinkerInput &input, const Built &link_result);
  /// Null unless `find_object` has returned an object of that name.
  const InputObject *find_object_by_name(const std::string &name);

private:
  /// The path that stands for the output of `step`.
  static std::string get_recorded_path(const Step &step);
  void add_recorded_input(const StepInput &input);
  void summarize(InputObject &object, const LinkerInput &file);

  const Step &link_;
  const Replay &replay_;
  const ScriptPatterns &script_;
  const UnitAnalyses &analyses_;
  std::mutex mutex_;
  std::map<LinkerInput, InputObject> objects_;
  /// Other paths of an input: a copy of a file, or an object that went into it.
  std::map<std::string, LinkerInput> aliases_;
  std::map<std::string, std::vector<elf::Member>> archives_;
};

} // namespace tare
