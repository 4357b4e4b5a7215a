// Uses a small part of a large library.
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

int main() {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const char *text = "define i32 @twice(i32 %x) { %y = add i32 %x, %x\n ret i32 %y }";
  const auto module = llvm::parseIR(llvm::MemoryBufferRef(text, "text"), error, context);
  if (!module) {
    error.print("ir_reader", llvm::errs());
    return 1;
  }
  llvm::outs() << module->size() << " function\n";
}
