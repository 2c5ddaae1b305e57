if(MARKOVIA_COMMAND)
  add_executable(time_calls time_calls.c)
  target_link_libraries(time_calls PRIVATE markovia-io-static m)
endif()
