if(MARKOVIA_COMMAND)
  add_executable(time_calls time_calls.c)
  target_link_libraries(time_calls PRIVATE markovia-io-static m)
endif()

add_executable(peak peak.c)
target_compile_options(peak PRIVATE -O2 -ffp-contract=fast $<$<NOT:$<BOOL:${CMAKE_CROSSCOMPILING}>>:-march=native>)
target_link_libraries(peak PRIVATE m)

if(TARGET app-match)
  add_executable(time_match time_match.c)
  target_link_libraries(time_match PRIVATE app-match)
endif()
