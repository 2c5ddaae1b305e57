# Makes NAME (shared) and NAME-static from the same objects, and installs both with a pkg-config file.
function(markovia_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESCRIPTION;PRIVATE_FLAGS" "OBJECTS;LINKS;BASE")
  add_library(${name} SHARED ${arg_OBJECTS})
  add_library(${name}-static STATIC ${arg_OBJECTS})
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} INSTALL_RPATH "$ORIGIN"
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  foreach(suffix "" -static)
    set_target_properties(${name}${suffix} PROPERTIES OUTPUT_NAME ${name}
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_include_directories(${name}${suffix} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_compile_features(${name}${suffix} INTERFACE c_std_23)
    target_link_libraries(${name}${suffix} PRIVATE ${arg_LINKS})
    if(arg_BASE)
      target_link_libraries(${name}${suffix} PUBLIC ${arg_BASE}${suffix})
    endif()
  endforeach()
  install(TARGETS ${name} ${name}-static EXPORT markovia)

  # Relative to the file itself, so that it is right under any prefix.
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
             OUTPUT_VARIABLE to_headers)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
