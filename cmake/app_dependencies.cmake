# What the drivers need beyond the libraries. scripts/packages names the Debian package of each.
find_package(PkgConfig REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
pkg_check_modules(PnetCDF REQUIRED IMPORTED_TARGET pnetcdf)
# glibc has iconv, but conda-forge's and Spack's iconv.h renames its functions to those of this library.
find_library(MULTIGRAIN_ICONV iconv)
