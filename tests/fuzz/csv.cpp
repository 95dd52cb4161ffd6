// CSV tables: each is refused or has rows, which blank rows around them and a title above a header leave
// alone.
#include "common/csv.hpp"

#include <cmath>

#include "fuzz.hpp"

void multigrain::fuzz(const std::string& text) {
  const app::CsvTable table = app::parse_csv(text, "f");
  require(!table.rows.empty());
  try {
    const app::CsvTable titled =
        app::parse_csv((table.header.empty() ? "\n" : "Title\n\n") + text + "\n\n", "f");
    require(titled.rows.size() == table.rows.size() && titled.header == table.header);
  } catch (const InputError&) {
    require(false);
  }
  for (const app::CsvRow& row : table.rows) require(!row.cells.empty());
  for (const app::CsvRow& row : table.remarks) require(!row.cells.empty());
  static_cast<void>(table.check_thousands(0));
  for (const app::CsvRow& row : table.rows)
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      require(std::isfinite(table.number(row, column)));
}
