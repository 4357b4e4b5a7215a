#include "source/frontend.h"

#include "base/sorted.h"
#include "source/moment.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DeclGroup.h>
#include <clang/AST/Stmt.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/ParseAST.h>
#include <fmt/core.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace tare {
namespace {

constexpr std::string_view gcc_prefix = "__tare_gcc";

class Collector : public clang::DiagnosticConsumer {
public:
  explicit Collector(std::vector<Diagnostic> &found) : found_(found) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &info) override {
    if (level < clang::DiagnosticsEngine::Warning) {
      return;
    }
    std::string where;
    if (info.hasSourceManager() && info.getLocation().isValid()) {
      const clang::PresumedLoc place = info.getSourceManager().getPresumedLoc(info.getLocation());
      where = place.isValid() ? fmt::format("{}:{}: ", place.getFilename(), place.getLine()) : "";
    }
    llvm::SmallString<128> message;
    info.FormatDiagnostic(message);
    found_.push_back({where + message.str().str(),
                      clang::DiagnosticIDs::getWarningOptionForDiag(info.getID()).str(),
                      level >= clang::DiagnosticsEngine::Error,
                      level == clang::DiagnosticsEngine::Fatal, message.str().str(),
                      info.getLocation()});
  }

private:
  std::vector<Diagnostic> &found_;
};

/// Shows GCC's identity to the project's files, and Clang's to the system's. Told that it is GCC,
/// the C library would use types and built-ins that Clang lacks.
class Disguise : public clang::PPCallbacks {
public:
  Disguise(Frontend &frontend, const Dialect &dialect) : frontend_(frontend), dialect_(dialect) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID previous,
                        clang::SourceLocation place) override {
    clang::Preprocessor &preprocessor = frontend_.preprocessor();
    if (hidden_.empty() && previous == preprocessor.getPredefinesFileID() && previous.isValid()) {
      for (const auto &entry : preprocessor.getIdentifierTable()) {
        if (names_the_compiler(entry.getKey())) {
          hidden_.emplace_back(entry.getValue(), nullptr);
        }
      }
      for (auto &[name, other] : hidden_) {
        other = preprocessor.getMacroInfo(
            preprocessor.getIdentifierInfo(std::string(gcc_prefix) + name->getName().str()));
      }
    }
    if (hidden_.empty() || poses_as_gcc_ != dialect_.is_system(frontend_.path_of(file))) {
      return;
    }
    poses_as_gcc_ = !poses_as_gcc_;
    for (auto &[name, other] : hidden_) {
      if (clang::MacroInfo *next = std::exchange(other, preprocessor.getMacroInfo(name))) {
        preprocessor.appendDefMacroDirective(name, next, place);
      } else if (other != nullptr) {
        preprocessor.appendMacroDirective(name, new (preprocessor.getPreprocessorAllocator())
                                                    clang::UndefMacroDirective(place));
      }
    }
  }

private:
  Frontend &frontend_;
  const Dialect &dialect_;
  std::vector<std::pair<clang::IdentifierInfo *, clang::MacroInfo *>> hidden_;
  bool poses_as_gcc_ = false;
};

/// Tells the bodies that cannot bear on what the project's code does.
class Skipper : public clang::ASTConsumer {
public:
  Skipper(Frontend &frontend, const Dialect &dialect) : frontend_(frontend), dialect_(dialect) {}

  bool shouldSkipFunctionBody(clang::Decl *function) override {
    if (function->isTemplated()) {
      templates_.push_back(function->getAsFunction());
      return false;
    }
    const clang::SourceManager &sources = frontend_.compiler().getSourceManager();
    const clang::FileID file = sources.getFileID(sources.getExpansionLoc(function->getLocation()));
    return file != sources.getMainFileID() && dialect_.is_system(frontend_.path_of(file));
  }

  /// Gets each instance of a function template too.
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (const clang::Decl *each : group) {
      const auto *function = llvm::dyn_cast<clang::FunctionDecl>(each);
      if (const clang::FunctionDecl *pattern =
              function != nullptr ? function->getTemplateInstantiationPattern() : nullptr) {
        instantiated_.insert(pattern->getCanonicalDecl());
      }
    }
    return true;
  }

  /// Clang checks more of a template than GCC does before it has an instance.
  [[nodiscard]] bool is_in_unused_template(clang::SourceLocation place) const {
    const clang::SourceManager &sources = frontend_.compiler().getSourceManager();
    return place.isValid() && std::ranges::any_of(templates_, [&](const clang::FunctionDecl *each) {
             const clang::Stmt *body = each != nullptr ? each->getBody() : nullptr;
             return body != nullptr && !each->isInvalidDecl() &&
                    !instantiated_.contains(each->getCanonicalDecl()) &&
                    sources.isPointWithin(place, body->getBeginLoc(), body->getEndLoc());
           });
  }

private:
  Frontend &frontend_;
  const Dialect &dialect_;
  std::vector<const clang::FunctionDecl *> templates_;
  llvm::DenseSet<const clang::Decl *> instantiated_;
};

/// GCC's own identity under other names, and the macros that only GCC has.
std::string gcc_definitions(const Dialect &dialect) {
  std::string text;
  for (const auto &[name, definition] : dialect.gcc_macros) {
    // These would make the C++ library use features that this Clang lacks.
    if (!dialect.gcc_macros.contains("__cplusplus") ||
        !starts_with_any(name, {"__cpp_", "__STDCPP_", "__SIZEOF_FLOAT80__", "__FLT32", "__FLT64",
                                "__FLT128", "__BFLT16"})) {
      text += names_the_compiler(name)
                  ? fmt::format("#define {}{}\n", gcc_prefix, definition)
                  : fmt::format("#ifndef {}\n#define {}\n#endif\n", name, definition);
    }
  }
  return text;
}

} // namespace

Frontend::Frontend(const Dialect &dialect, const std::string &source, const Words &more_arguments,
                   const std::map<std::string, std::string> &overlay)
    : dialect_(dialect) {
  const auto made_up = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::vfs::createPhysicalFileSystem().release());
  files->pushOverlay(made_up);
  if (const std::error_code failure = files->setCurrentWorkingDirectory(dialect.directory)) {
    throw Error(fmt::format("{}: {}", dialect.directory, failure.message()));
  }
  for (const auto &[path, text] : overlay) {
    made_up->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text, path));
  }
  const Words words = Words{"clang",           "-fsyntax-only", "-fno-spell-checking",
                            "-ferror-limit=0", "-resource-dir", TARE_CLANG_RESOURCES} +
                      dialect.arguments + more_arguments + Words{as_operand(source)};
  std::vector<const char *> arguments;
  for (const std::string &word : words) {
    arguments.push_back(word.c_str());
  }
  const auto options = llvm::makeIntrusiveRefCnt<clang::DiagnosticOptions>();
  std::shared_ptr<clang::CompilerInvocation> invocation =
      clang::createInvocation(arguments, {.Diags = clang::CompilerInstance::createDiagnostics(
                                              options.get(), new Collector(diagnostics_)),
                                          .VFS = files,
                                          .RecoverOnError = true});
  if (invocation) {
    invocation->getPreprocessorOpts().SourceDateEpoch = fixed_seconds;
    compiler_.setInvocation(std::move(invocation));
    compiler_.createDiagnostics(new Collector(diagnostics_));
    compiler_.createSourceManager(*compiler_.createFileManager(files));
  }
  if (!compiler_.hasSourceManager() || !compiler_.createTarget() ||
      !compiler_.InitializeSourceManager(compiler_.getFrontendOpts().Inputs.front())) {
    throw Error(fmt::format("{}: Clang cannot read it: {}", source,
                            diagnostics_.empty() ? "no input" : diagnostics_.back().text));
  }
  diagnostics_.clear();
  compiler_.createPreprocessor(clang::TU_Complete);
  preprocessor().getBuiltinInfo().initializeBuiltins(preprocessor().getIdentifierTable(),
                                                     compiler_.getLangOpts());
  if (!dialect.gcc_macros.empty()) {
    std::string predefined = preprocessor().getPredefines();
    preprocessor().setPredefines(
        predefined.insert(predefined.find("# 1 \"<command line>\""), gcc_definitions(dialect)));
    preprocessor().addPPCallbacks(std::make_unique<Disguise>(*this, dialect));
  }
}

Frontend::~Frontend() = default;

clang::ASTContext &Frontend::parse(bool in_brief) {
  compiler_.createASTContext();
  auto consumer = std::make_unique<Skipper>(*this, dialect_);
  const Skipper &skipper = *consumer;
  compiler_.setASTConsumer(std::move(consumer));
  compiler_.createSema(clang::TU_Complete, nullptr);
  clang::ParseAST(compiler_.getSema(), false, in_brief);
  std::erase_if(diagnostics_, [&](const Diagnostic &each) {
    return !each.is_fatal && skipper.is_in_unused_template(each.place);
  });
  return compiler_.getASTContext();
}

const std::string &Frontend::path_of(clang::FileID file) {
  return path_of(compiler_.getSourceManager().getFileEntryRefForID(file));
}

const std::string &Frontend::path_of(clang::OptionalFileEntryRef file) {
  const auto [entry, added] = paths_.try_emplace(file ? &file->getFileEntry() : nullptr);
  if (added && file) {
    // A folder is resolved once for all its files.
    const fs::path path =
        fs::path(compiler_.getFileManager().getCanonicalName(file->getDir()).str()) /
        fs::path(file->getName().str()).filename();
    entry->second = (fs::path(dialect_.directory) / path).lexically_normal();
  }
  return entry->second;
}

} // namespace tare
