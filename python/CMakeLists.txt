find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)

file(GLOB sources CONFIGURE_DEPENDS binding/*.c)
Python_add_library(_core MODULE USE_SABI 3.11 WITH_SOABI ${sources})
target_link_libraries(_core PRIVATE markovia-static)
# Python's slots hold functions as data pointers.
target_compile_options(_core PRIVATE -Wno-pedantic)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/markovia)
if(NOT APPLE)
  target_link_options(_core PRIVATE -Wl,--exclude-libs,ALL)
endif()

if(SKBUILD)
  install(TARGETS _core DESTINATION markovia COMPONENT python)
else()
  # This folder of the build is then the package, for PYTHONPATH.
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} markovia/*.py)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/markovia)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
  endforeach()
endif()
