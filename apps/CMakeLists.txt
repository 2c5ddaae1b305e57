# Each application is a library for the command to link, with a file of the same name in cli/apps.
foreach(name ${applications})
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(app-${name} STATIC ${sources})
  target_include_directories(app-${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(app-${name} SYSTEM PRIVATE ${utf8proc_INCLUDE_DIR})
  target_link_libraries(app-${name} PUBLIC markovia-io-static ${utf8proc_LIBRARY} m)
endforeach()

# It is embedded, and not every compiler's list of dependencies says so.
set_source_files_properties(structure/structure.c PROPERTIES OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/structure/built-in.model)

if(TARGET app-match)
  find_library(expat_LIBRARY expat REQUIRED)
  find_path(expat_INCLUDE_DIR expat.h REQUIRED)
  find_library(protobuf-c_LIBRARY protobuf-c REQUIRED)
  find_path(protobuf-c_INCLUDE_DIR protobuf-c/protobuf-c.h REQUIRED)
  find_program(protoc-c_PROGRAM protoc-c REQUIRED)
  add_custom_command(OUTPUT osm.pb-c.c osm.pb-c.h DEPENDS match/osm.proto
                     COMMAND ${protoc-c_PROGRAM} --c_out=. -I${CMAKE_CURRENT_SOURCE_DIR}/match osm.proto)
  target_sources(app-match PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/osm.pb-c.c)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/osm.pb-c.c PROPERTIES COMPILE_OPTIONS -w)
  target_include_directories(app-match SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${protobuf-c_INCLUDE_DIR} ${expat_INCLUDE_DIR})
  target_link_libraries(app-match PUBLIC ${expat_LIBRARY} ${protobuf-c_LIBRARY})
endif()

if(TARGET app-speech)
  foreach(library sndfile soxr kissfft-float)
    find_library(${library}_LIBRARY ${library} REQUIRED)
    target_link_libraries(app-speech PUBLIC ${${library}_LIBRARY})
  endforeach()
endif()
