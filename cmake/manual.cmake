# A script that copies the README and docs/ from `source` into `out`, with links that hold in an installed tree.
# `to_examples` and `to_headers` lead there from the installed manual.
cmake_minimum_required(VERSION 3.22)

file(REMOVE_RECURSE ${out})
file(COPY ${source}/docs/ DESTINATION ${out} NO_SOURCE_PERMISSIONS)
file(GLOB_RECURSE pages RELATIVE ${source} ${source}/docs/*.md)
foreach(page IN LISTS pages ITEMS README.md)
  string(REGEX REPLACE "^docs/" "" name ${page})
  string(REGEX REPLACE "[^/]+/" "../" to_manual ${name})
  string(REGEX REPLACE "[^/]+$" "" to_manual ${to_manual})
  file(READ ${source}/${page} text)

  # First mark the links that start at the source's root.
  if(page STREQUAL README.md)
    string(REGEX REPLACE "\\]\\(([^#:)][^:)]*)\\)" "](<root>\\1)" text "${text}")
  else()
    string(REPLACE "](${to_manual}../" "](<root>" text "${text}")
  endif()
  string(REPLACE "<root>docs/" "${to_manual}" text "${text}")
  string(REPLACE "<root>README.md" "${to_manual}README.md" text "${text}")
  string(REPLACE "<root>LICENSE" "${to_manual}copyright" text "${text}")
  string(REPLACE "<root>examples" "${to_manual}${to_examples}" text "${text}")
  string(REGEX REPLACE "<root>lib/[^/)]+/include" "${to_manual}${to_headers}" text "${text}")
  # The rest is not installed, so the page only names it.
  string(REGEX REPLACE "\\[[^][ ]*[./][^][ ]*\\]\\(<root>([^)]*)\\)" "`\\1` in the source" text "${text}")
  string(REGEX REPLACE "\\[([^][]*)\\]\\(<root>([^)]*)\\)" "\\1 (`\\2` in the source)" text "${text}")
  file(WRITE ${out}/${name} "${text}")
endforeach()
