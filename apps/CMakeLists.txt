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
