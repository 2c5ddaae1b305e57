find_library(cmocka_LIBRARY cmocka REQUIRED)
include_directories(${PROJECT_SOURCE_DIR}/src)

add_library(test-kit STATIC engine/kit.c engine/pairs.c engine/reference.c)
# The reference is most of the work, and is not under test.
set_source_files_properties(engine/reference.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
target_link_libraries(test-kit PUBLIC markovia-static ${cmocka_LIBRARY} m Threads::Threads)

file(GLOB tests CONFIGURE_DEPENDS engine/test_*.c)
foreach(source ${tests})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test-kit)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Every allocation of the libraries goes through the test, which can make it fail.
target_link_options(test_allocations PRIVATE
  "LINKER:--wrap=malloc,--wrap=calloc,--wrap=reallocarray,--wrap=strdup,--wrap=strndup,--wrap=free")
if(MARKOVIA_COMMAND)
  target_link_libraries(test_allocations PRIVATE markovia-io-static)
  target_compile_definitions(test_allocations PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/examples/")
  if(NOT MARKOVIA_SANITIZE)
    add_library(failing-malloc MODULE command/failing_malloc.c)
  endif()
endif()

foreach(target baseline avx2 avx512)
  if(TARGET kernels-${target})
    add_library(probe-${target} OBJECT engine/elementary_probe.c)
    target_compile_options(probe-${target} PRIVATE $<TARGET_PROPERTY:kernels-${target},COMPILE_OPTIONS>)
    target_link_libraries(test_elementary PRIVATE probe-${target})
  endif()
endforeach()
