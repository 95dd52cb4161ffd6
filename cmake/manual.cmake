# A script that copies the README, the changelog and docs/ from `source` into `out`, with links that hold in an
# installed tree. `to_examples` and `to_headers` lead there from `out`.
cmake_minimum_required(VERSION 3.22)

file(REMOVE_RECURSE ${out})
file(COPY ${source}/docs DESTINATION ${out} NO_SOURCE_PERMISSIONS)
file(GLOB_RECURSE pages RELATIVE ${source} ${source}/docs/*.md)
foreach(page IN LISTS pages ITEMS README.md CHANGELOG.md)
  string(REGEX REPLACE "[^/]+/" "../" to_root ${page})
  string(REGEX REPLACE "[^/]+$" "" to_root ${to_root})
  file(READ ${source}/${page} text)

  # First mark the links that start at the source's root.
  string(REPLACE "." "\\." climb "${to_root}")
  string(REGEX REPLACE "\\]\\(${climb}([^#:)][^:)]*)\\)" "](<root>\\1)" text "${text}")
  string(REGEX REPLACE "<root>(docs/|README.md|CHANGELOG.md)" "${to_root}\\1" text "${text}")
  string(REPLACE "<root>LICENSE" "${to_root}copyright" text "${text}")
  string(REPLACE "<root>examples" "${to_root}${to_examples}" text "${text}")
  string(REGEX REPLACE "<root>lib/[^/)]+/include" "${to_root}${to_headers}" text "${text}")
  # The rest is not installed, so the page only names it.
  string(REGEX REPLACE "\\[[^][ ]*[./][^][ ]*\\]\\(<root>([^)]*)\\)" "`\\1` in the source" text "${text}")
  string(REGEX REPLACE "\\[([^][]*)\\]\\(<root>([^)]*)\\)" "\\1 (`\\2` in the source)" text "${text}")
  file(WRITE ${out}/${page} "${text}")
endforeach()
