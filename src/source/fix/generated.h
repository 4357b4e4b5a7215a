// Tells the files that a build writes from those that people do.
#pragma once

#include "source/fix/project.h"

namespace tare::fix {

class Generators {
public:
  explicit Generators(Project &project) : project_(project) {}
  /// What shows that a file is generated, pointing to the generator if it can; empty if it is not.
  const std::string &of(const std::string &path);

private:
  std::string find(const std::string &path);

  Project &project_;
  std::map<std::string, std::string> known_;
};

} // namespace tare::fix
