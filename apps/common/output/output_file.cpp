#include "common/output/output_file.hpp"

#include "common/process/standard_output.hpp"

namespace multigrain::app {

void write_file(const std::string& path, std::string_view bytes) {
  if (path == standard_output)
    put_on_standard_output(bytes);
  else
    replace_file(path, bytes);
}

}  // namespace multigrain::app
