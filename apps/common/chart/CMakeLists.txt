# Without FreeType or the font, charts have no text.
if(TARGET Freetype::Freetype AND MULTIGRAIN_FONT_FILE)
  multigrain_app_library(chart SOURCES chart.cpp lettering.cpp LINK mg_common)
  target_link_libraries(mg_chart PRIVATE Freetype::Freetype wx_base)
  set_source_files_properties(lettering.cpp PROPERTIES OBJECT_DEPENDS ${MULTIGRAIN_FONT_FILE})
  target_compile_definitions(mg_chart PRIVATE MULTIGRAIN_FONT_FILE="${MULTIGRAIN_FONT_FILE}")
  # The assembler's labels are local to their file.
  set_target_properties(mg_chart PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
else()
  multigrain_app_library(chart SOURCES chart.cpp lettering_absent.cpp LINK mg_common)
endif()
