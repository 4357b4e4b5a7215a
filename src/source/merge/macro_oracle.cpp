#include "source/merge/macro_oracle.h"

#include "source/merge/clang_reading.h"

#include <llvm/ADT/StringExtras.h>

namespace tare::merge {
namespace {

/// Each feeding ends by reading one token of the source, so it must have one for each.
constexpr std::size_t most_feedings = 1 << 22;
const std::string empty_source = "/tare/oracle.c";

class FileWatcher : public clang::PPCallbacks {
public:
  FileWatcher(Frontend &frontend, std::set<std::string> &read) : frontend_(frontend), read_(read) {}
  void LexedFileChanged(clang::FileID file, LexedFileChangeReason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID,
                        clang::SourceLocation) override {
    read_.insert(frontend_.path_of(file));
  }

private:
  Frontend &frontend_;
  std::set<std::string> &read_;
};

} // namespace

std::string definition_of(const clang::IdentifierInfo &name, const clang::MacroInfo &macro,
                          const clang::Preprocessor &preprocessor) {
  std::string text = name.getName().str();
  if (macro.isFunctionLike()) {
    text += '(';
    for (const clang::IdentifierInfo *parameter : macro.params()) {
      text.append(text.ends_with('(') ? "" : ", ")
          .append(parameter->isStr("__VA_ARGS__") ? "..." : parameter->getName());
    }
    text += macro.isGNUVarargs() ? "...)" : ")";
  }
  llvm::SmallString<64> buffer;
  for (const clang::Token &token : macro.tokens()) {
    text.append(token.hasLeadingSpace() || &token == macro.tokens_begin() ? " " : "")
        .append(preprocessor.getSpelling(token, buffer));
  }
  return text;
}

struct MacroOracle::State {
  Frontend frontend;
  std::set<std::string> read;
  llvm::StringSet<> texts;
  llvm::DenseMap<const clang::MacroInfo *, Macro> known;

  explicit State(const Dialect &dialect)
      : frontend(dialect, empty_source, {"-w"}, {{empty_source, std::string(most_feedings, ';')}}) {
  }

  void run_to_source() {
    clang::Token token;
    do {
      frontend.preprocessor().Lex(token);
    } while (token.isNot(clang::tok::eof) &&
             !frontend.compiler().getSourceManager().isWrittenInMainFile(token.getLocation()));
  }
};

MacroOracle::MacroOracle(const Dialect &dialect) : state_(std::make_unique<State>(dialect)) {
  clang::Preprocessor &preprocessor = state_->frontend.preprocessor();
  preprocessor.addPPCallbacks(std::make_unique<FileWatcher>(state_->frontend, state_->read));
  preprocessor.SetMacroExpansionOnlyInDirectives();
  preprocessor.EnterMainSourceFile();
  state_->run_to_source();
}

MacroOracle::~MacroOracle() = default;

void MacroOracle::feed(const std::string &directives) {
  clang::SourceManager &sources = state_->frontend.compiler().getSourceManager();
  const clang::SourceLocation start = sources.getLocForStartOfFile(sources.getMainFileID());
  const clang::FileID file =
      sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(directives, "<merged>"),
                           clang::SrcMgr::C_User, 0, 0, start);
  state_->frontend.preprocessor().EnterSourceFile(file, nullptr, start);
  state_->run_to_source();
}

Macro MacroOracle::macro(std::string_view name) {
  clang::Preprocessor &preprocessor = state_->frontend.preprocessor();
  const clang::IdentifierInfo *identifier = preprocessor.getIdentifierInfo(name);
  const clang::MacroInfo *info = preprocessor.getMacroInfo(identifier);
  if (info == nullptr) {
    return {};
  }
  const auto [entry, added] = state_->known.try_emplace(info);
  if (added) {
    const clang::SourceManager &sources = preprocessor.getSourceManager();
    const clang::FileID file = sources.getFileID(info->getDefinitionLoc());
    entry->second = {
        state_->texts.insert(definition_of(*identifier, *info, preprocessor)).first->getKey(),
        info->isBuiltinMacro() || file == preprocessor.getPredefinesFileID() ? Origin::Compiler
        : sources.getFileEntryRefForID(file)                                 ? Origin::System
                                                                             : Origin::Project};
  }
  return entry->second;
}

bool MacroOracle::has_read(const std::string &path) const { return state_->read.contains(path); }

} // namespace tare::merge
