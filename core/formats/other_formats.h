// Recognises the files and folders that people mistake for a model that Runnel can load.
#pragma once

#include <optional>
#include <string>

namespace runnel {

// What is at `path` and what to do about it, such as "it is an archive: unpack it ...". Ask only
// after loading has failed, since a graph can begin like one of these files by chance.
std::optional<std::string> ExplainOtherFormat(const std::string& path);

}  // namespace runnel
