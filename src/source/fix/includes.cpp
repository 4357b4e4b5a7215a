#include "source/fix/includes.h"

#include "source/frontend.h"

#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>

namespace tare::fix {
namespace {

namespace scanning = clang::dependency_directives_scan;

class Tracker : public clang::PPCallbacks {
public:
  Tracker(Frontend &frontend, const Dialect &dialect, std::vector<Reading> &found)
      : frontend_(frontend), dialect_(dialect), found_(found) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID,
                        clang::SourceLocation) override {
    const clang::SourceManager &sources = frontend_.compiler().getSourceManager();
    const std::string &path = frontend_.path_of(file);
    if (reason != LexedFileChangeReason::EnterFile || path.empty() ||
        (dialect_.is_system(path) && file != sources.getMainFileID()) ||
        !seen_.insert(path).second) {
      return;
    }
    auto include = sources.getDecomposedIncludedLoc(file);
    while (include.first.isValid() && include.first != sources.getMainFileID()) {
      include = sources.getDecomposedIncludedLoc(include.first);
    }
    std::error_code ignored;
    found_.push_back({fs::weakly_canonical(path, ignored), fs::path(path).parent_path(),
                      include.first.isValid() ? include.second : none});
  }

private:
  Frontend &frontend_;
  const Dialect &dialect_;
  std::vector<Reading> &found_;
  NameSet seen_;
};

} // namespace

struct IncludeScanner::Cache {
  struct Entry {
    std::once_flag once;
    llvm::SmallVector<scanning::Token, 0> tokens;
    llvm::SmallVector<scanning::Directive, 0> directives;
    bool failed = false;
  };
  std::mutex mutex;
  std::map<llvm::sys::fs::UniqueID, Entry> files;
};

IncludeScanner::IncludeScanner() : cache_(std::make_unique<Cache>()) {}
IncludeScanner::~IncludeScanner() = default;

std::vector<Reading> IncludeScanner::scan(const Dialect &dialect, const std::string &source) {
  Frontend frontend(dialect, source, {"-w"});
  clang::Preprocessor &preprocessor = frontend.preprocessor();
  preprocessor.getPreprocessorOpts().DependencyDirectivesForFile =
      [&](clang::FileEntryRef file) -> std::optional<llvm::ArrayRef<scanning::Directive>> {
    std::unique_lock lock(cache_->mutex);
    Cache::Entry &entry = cache_->files[file.getUniqueID()];
    lock.unlock();
    std::call_once(entry.once, [&] {
      entry.failed = clang::scanSourceForDependencyDirectives(
          preprocessor.getSourceManager().getMemoryBufferForFileOrFake(file).getBuffer(),
          entry.tokens, entry.directives);
    });
    return entry.failed ? std::nullopt : std::optional(llvm::ArrayRef(entry.directives));
  };
  std::vector<Reading> found;
  preprocessor.addPPCallbacks(std::make_unique<Tracker>(frontend, dialect, found));
  preprocessor.IgnorePragmas();
  preprocessor.EnterMainSourceFile();
  preprocessor.LexTokensUntilEOF();
  return found;
}

} // namespace tare::fix
