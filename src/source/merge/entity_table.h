// Numbers the declarations in Clang's tree as entities, and describes each without Clang's types.
#pragma once

#include "source/merge/clang_reading.h"

#include <clang/AST/ASTContext.h>

namespace tare::merge {

class EntityTable {
public:
  EntityTable(clang::ASTContext &context, const TokenIndexes &indexes, UnitFacts &facts)
      : context_(context), indexes_(indexes), facts_(facts) {}

  /// None outside the project's text.
  [[nodiscard]] Index token_at(clang::SourceLocation place) const;
  /// None for a local or a member. Only its kind is known before `describe_all`.
  Index entity_of(const clang::NamedDecl *declaration);
  void describe_all();
  void note_system_names(const clang::Decl *declaration);

  /// Arguments that agree in this are passed alike.
  [[nodiscard]] std::string passing_of(clang::QualType type) const;
  Digest layout_of(const clang::TagDecl &definition, bool with_members);

private:
  void add_type(clang::QualType written, Type &out, bool with_tags);
  Type type_of(clang::QualType type, bool with_tags = true);
  void describe_tag(const clang::TagDecl &tag, Entity &entity);
  void describe_symbol(const clang::ValueDecl &newest, Entity &entity);
  [[nodiscard]] bool is_system(const clang::NamedDecl &declared) const;
  Entity describe(const clang::NamedDecl &declared);

  clang::ASTContext &context_;
  const TokenIndexes &indexes_;
  UnitFacts &facts_;
  llvm::DenseMap<const clang::Decl *, Index> entities_;
  std::vector<const clang::NamedDecl *> origins_;
};

} // namespace tare::merge
