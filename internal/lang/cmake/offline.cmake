# Gives FetchContent and find_package what the set-up has put beside this file.
file(GLOB _huginn_files "${CMAKE_CURRENT_LIST_DIR}/*-src/*")
foreach(_huginn_file IN LISTS _huginn_files)
  get_filename_component(_huginn_folder "${_huginn_file}" DIRECTORY)
  string(REGEX REPLACE "^.*/(.*)-src$" "\\1" _huginn_name "${_huginn_folder}")
  string(TOUPPER "${_huginn_name}" _huginn_name)
  set(FETCHCONTENT_SOURCE_DIR_${_huginn_name} "${_huginn_folder}" CACHE PATH "")
endforeach()

file(GLOB _huginn_packages "${CMAKE_CURRENT_LIST_DIR}/packages/*")
list(APPEND CMAKE_PREFIX_PATH ${_huginn_packages})

set(_huginn_runtime "${CMAKE_CURRENT_LIST_DIR}/runtime")
if(EXISTS "${_huginn_runtime}")
  set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${_huginn_runtime} -Wl,-rpath,${_huginn_runtime}")
endif()
