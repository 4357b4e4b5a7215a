#include "build/input_files.h"

#include "base/sorted.h"
#include "build/arguments.h"

#include <llvm/Support/FileSystem.h>

#include <sys/stat.h>

namespace tare {
namespace {

/// Files that tools read about the machine or the locale, and that do not affect their output.
bool is_machine_state(const std::string &path) {
  return starts_with_any(path, {"/proc/", "/sys/", "/etc/", "/dev/fd/", "/dev/std",
                                "/usr/lib/locale/", "/usr/share/locale", "/usr/share/zoneinfo/",
                                "/usr/lib/os-release", "/usr/lib/ssl/"}) ||
         path.find("/gconv/gconv-modules") != std::string::npos ||
         path.find("/llvmcache") != std::string::npos;
}

/// GCC also accepts any file in a directory NAME.gch.
bool is_precompiled_header(const std::string &path) {
  return path.ends_with(".pch") || path.ends_with(".gch") ||
         path.find(".gch/") != std::string::npos;
}

} // namespace

std::shared_ptr<const InputFile> InputFileTable::get_current_version(const std::string &path) {
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    return nullptr;
  }
  const std::array<std::int64_t, 4> signature{static_cast<std::int64_t>(status.st_ino),
                                              status.st_size, status.st_ctim.tv_sec,
                                              status.st_ctim.tv_nsec};
  Version &version = versions_[path];
  if (!version.file || version.stat_signature != signature) {
    version.stat_signature = signature;
    if (const Digest digest = exists ? digest_of_product(path) : 0;
        !version.file || version.file->digest != digest) {
      version.file = std::make_shared<const InputFile>(InputFile{path, digest});
    }
  }
  return version.file;
}

std::shared_ptr<const InputFile> InputFileTable::get_missing_version(const std::string &path) {
  Version &version = versions_[path];
  if (!version.file || version.file->digest != 0) {
    version = {{}, std::make_shared<const InputFile>(InputFile{path})};
  }
  return version.file;
}

const SymbolicLinks &InputFileTable::list_symbolic_links(const std::string &directory) {
  const auto [links, is_new] = links_by_directory_.try_emplace(directory);
  if (is_new) {
    std::error_code ignored;
    for (fs::recursive_directory_iterator entry(
             directory, fs::directory_options::skip_permission_denied, ignored);
         entry != fs::recursive_directory_iterator(); entry.increment(ignored)) {
      if (entry->is_symlink(ignored) && entry->exists(ignored)) {
        links->second[entry->path()] = fs::canonical(*entry, ignored);
      }
    }
  }
  return links->second;
}

void InputFileTable::add_precompiled_header(const std::string &directory, const Words &arguments,
                                            const InputFiles &input_files) {
  // An invocation that only uses a precompiled header does not write it.
  const auto output_option = std::ranges::find(arguments, "-o");
  Words outputs;
  if (arguments.end() - output_option > 1) {
    outputs = {output_option[1]};
  } else if (!has_word(arguments, "-E")) {
    for (const std::string &argument : arguments) {
      outputs.push_back(argument + ".gch");
    }
  }
  for (const std::string &output : outputs) {
    if (const std::string path = fs::path(directory) / output;
        is_precompiled_header(path) && is_file(path) && !input_files.empty()) {
      precompiled_header_inputs_[digest_of_product(path)] = input_files;
    }
  }
}

const InputFiles *InputFileTable::find_precompiled_header_inputs(const InputFile &header) const {
  const auto found = precompiled_header_inputs_.find(header.digest);
  return found == precompiled_header_inputs_.end() ? nullptr : &found->second;
}

AccessLog::AccessLog(InputFileTable &table, const Step &call, const Words &command)
    : table_(table), tool_(call.tool) {
  for (const std::string &argument : command) {
    if (argument.starts_with('@')) {
      ignored_paths_.insert((fs::path(call.directory) / argument.substr(1)).lexically_normal());
    }
  }
  for (const Words &option : options_in(expand_response_files(command, call.directory))) {
    for (const std::string_view name : {"-isystem", "-idirafter"}) {
      if (option.front().starts_with(name)) {
        const SymbolicLinks &links = table.list_symbolic_links(
            fs::path(call.directory) / option.back().substr(option.size() == 1 ? name.size() : 0));
        include_links_.insert(links.begin(), links.end());
      }
    }
  }
}

std::string AccessLog::find_missing_prefix(std::string path) {
  for (std::size_t slash = 0; (slash = path.rfind('/')) != std::string::npos && slash > 0;) {
    const auto [entry, is_new] = directory_exists_.try_emplace(path.substr(0, slash));
    if (is_new) {
      entry->second = llvm::sys::fs::exists(entry->first);
    }
    if (entry->second) {
      break;
    }
    path.resize(slash);
  }
  return path;
}

void AccessLog::add_access(const FileAccess &access) {
  if (access.kind == FileAccess::Kind::Write) {
    ignored_paths_.insert(access.path);
    read_files_.erase(access.path);
  }
  if (ignored_paths_.contains(access.path) || read_files_.contains(access.path) ||
      is_machine_state(access.path)) {
    return;
  }
  if (struct stat status{}; stat(access.path.c_str(), &status) != 0) {
    if (const std::string prefix = find_missing_prefix(access.path);
        access.kind == FileAccess::Kind::Lookup) {
      missing_lookups_.insert(prefix);
    } else if (!is_precompiled_header(prefix)) {
      missing_files_.push_back(table_.get_missing_version(prefix));
    }
  } else if (access.kind == FileAccess::Kind::Read) {
    if (auto file = table_.get_current_version(access.path)) {
      read_files_[access.path] = std::move(file);
    }
  } else if (std::error_code failure;
             S_ISDIR(status.st_mode) && !is_under(access.path, "/usr/lib")) {
    const fs::path spelled = fs::path(access.path) / "";
    if (const fs::path canonical = fs::canonical(spelled, failure) / "";
        !failure && canonical != spelled.lexically_normal()) {
      include_links_[spelled] = canonical;
    }
  }
}

bool AccessLog::wrote_module_interface() const {
  return std::ranges::any_of(ignored_paths_,
                             [](const std::string &path) { return path.ends_with(".gcm"); });
}

InputFiles AccessLog::get_input_files() const {
  if (read_files_.empty()) {
    return {};
  }
  InputFiles files;
  // The tool may be a symbolic link, which can be pointed at another compiler.
  if (auto tool = table_.get_current_version(tool_)) {
    files.push_back(std::move(tool));
  }
  for (const auto &[path, file] : read_files_) {
    if (!is_precompiled_header(path)) {
      files.push_back(file);
    } else if (const InputFiles *header_inputs = table_.find_precompiled_header_inputs(*file)) {
      append(files, *header_inputs);
    } else {
      return {};
    }
  }
  // GCC opens a system header by its canonical path, which hides a link that can be retargeted.
  for (const auto &[spelled, canonical] : include_links_) {
    for (const auto &[path, file] : read_files_) {
      if (is_under(path, canonical)) {
        files.push_back(table_.get_current_version(spelled + path.substr(canonical.size())));
      }
    }
  }
  std::erase(files, nullptr);
  append(files, missing_files_);
  for (const std::string &path : missing_lookups_) {
    if (auto file = table_.get_current_version(path);
        file && file->digest == 0 && !is_precompiled_header(path)) {
      files.push_back(std::move(file));
    }
  }
  sort_unique(files);
  return files;
}

InputFiles select_input_files(const Step &step, InputFiles input_files) {
  const auto get_file_name = [](std::string_view path) { return path.substr(path.rfind('/') + 1); };
  std::unordered_multimap<std::string_view, std::string> named_paths;
  if (step.kind == StepKind::Compile) {
    named_paths.emplace(get_file_name(step.source), step.source_path());
  }
  for (const StepInput &input : step.inputs) {
    named_paths.emplace(get_file_name(input.path), input.path);
  }
  const auto is_named = [&](const std::shared_ptr<const InputFile> &file) {
    const auto [first, last] = named_paths.equal_range(get_file_name(file->path));
    return std::any_of(first, last, [&](const auto &named) {
      return named.second == file->path || is_same_file(named.second, file->path);
    });
  };
  if (step.kind == StepKind::Compile) {
    return std::ranges::any_of(input_files, is_named) ? input_files : InputFiles();
  }
  // A link is always repeated, which shows whether it now finds another library.
  std::erase_if(input_files, [&](const auto &file) { return file->digest == 0 || is_named(file); });
  return input_files;
}

void forget_outdated_input_files(std::vector<Step> &steps, InputFileTable &table) {
  std::unordered_map<std::shared_ptr<const InputFile>, bool> outdated_flags;
  const auto is_outdated = [&](const std::shared_ptr<const InputFile> &file) {
    const auto [entry, is_new] = outdated_flags.try_emplace(file);
    if (is_new) {
      const auto current = table.get_current_version(file->path);
      entry->second = !current || current->digest != file->digest;
    }
    return entry->second;
  };
  for (Step &step : steps) {
    if (std::erase_if(step.input_files, is_outdated) > 0 && step.kind == StepKind::Compile) {
      step.input_files.clear();
    }
    for (const StepInput &input : step.inputs) {
      if (step.kind == StepKind::Link && is_shared_library(input.path)) {
        if (auto library = table.get_current_version(input.path);
            library && library->digest != 0 && library->digest != input.digest) {
          step.input_files.push_back(std::move(library));
        }
      }
    }
  }
}

} // namespace tare
