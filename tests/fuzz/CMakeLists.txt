file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  cmake_path(GET source STEM name)
  string(REPLACE fuzz_ "" kind ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE markovia-io-static m)
  target_compile_definitions(${name} PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/examples/")
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${kind})
  math(EXPR limit "${FUZZ_SECONDS} + 120")
  add_test(NAME ${name} COMMAND ${name} ${kind} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${kind} -seed=1 -max_len=2048 -timeout=20
                                -max_total_time=${FUZZ_SECONDS} -artifact_prefix=${PROJECT_BINARY_DIR}/)
  # A sketch may rightly ask for much memory, and must then fail well when it is refused.
  set_tests_properties(${name} PROPERTIES TIMEOUT ${limit}
                       ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=32)
endforeach()
target_link_libraries(fuzz_labels PRIVATE app-tag app-structure)
target_link_libraries(fuzz_roads PRIVATE app-match)
target_link_libraries(fuzz_genes PRIVATE app-genes)
