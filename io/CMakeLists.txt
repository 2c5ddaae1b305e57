foreach(library jansson csv utf8proc z)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  list(APPEND libraries ${${library}_LIBRARY})
endforeach()
foreach(header jansson csv utf8proc zlib)
  find_path(${header}_INCLUDE_DIR ${header}.h REQUIRED)
  include_directories(SYSTEM ${${header}_INCLUDE_DIR})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(io OBJECT ${sources})
markovia_library(markovia-io OBJECTS $<TARGET_OBJECTS:io> BASE markovia LINKS ${libraries} m Threads::Threads
                 DESCRIPTION "Model files and tables for markovia" PRIVATE_FLAGS "-ljansson -lcsv -lutf8proc -lz")
