# What the drivers need beyond the libraries. scripts/packages names the Debian package of each.
find_package(PkgConfig REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/simgrid.cmake)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt 8 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(absl REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/otf2.cmake)

# UDUNITS-2 installs no package file on some systems.
find_path(udunits2_INCLUDE_DIR udunits2.h PATH_SUFFIXES udunits2 REQUIRED)
find_library(udunits2_LIBRARY udunits2 REQUIRED)
add_library(udunits2 UNKNOWN IMPORTED GLOBAL)
set_target_properties(udunits2 PROPERTIES
  IMPORTED_LOCATION ${udunits2_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${udunits2_INCLUDE_DIR})

# Only the part without a GUI, whose wxConvAuto turns bytes into text.
find_package(wxWidgets 3.0 REQUIRED COMPONENTS base)
add_library(wx_base INTERFACE IMPORTED GLOBAL)
target_include_directories(wx_base INTERFACE ${wxWidgets_INCLUDE_DIRS})
target_compile_definitions(wx_base INTERFACE ${wxWidgets_DEFINITIONS})
target_link_libraries(wx_base INTERFACE ${wxWidgets_LIBRARIES})

# For the text of pictures, which the programs do without if either is missing. Matplotlib carries the font too.
find_package(Freetype)
file(GLOB font_folders LIST_DIRECTORIES true
  $ENV{CONDA_PREFIX}/lib/python3*/site-packages/matplotlib/mpl-data/fonts/ttf /usr/share/fonts/dejavu*)
find_file(MULTIGRAIN_FONT_FILE DejaVuSans.ttf PATHS /usr ${font_folders}
  PATH_SUFFIXES share/fonts/truetype/dejavu share/fonts/truetype share/fonts/TTF share/fonts fonts
  DOC "The TrueType font that is built into the programs, for the text of pictures")
