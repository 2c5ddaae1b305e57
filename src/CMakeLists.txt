include_directories(.)

file(GLOB sources CONFIGURE_DEPENDS base/*.c emission/*.c transition/*.c model/*.c infer/*.c train/*.c stream/*.c
     label/*.c lattice/*.c graph/*.c mixtures/*.c profile/*.c statespace/*.c statespace/*/*.c)
add_library(engine OBJECT ${sources} kernel/dispatch.c)
set(objects $<TARGET_OBJECTS:engine>)

# Kernels are compiled once for each target, and the recursions a second time for a chain alone.
file(GLOB kernels CONFIGURE_DEPENDS kernel/*.c)
list(FILTER kernels EXCLUDE REGEX "dispatch.c$")
function(add_kernels target)
  add_library(kernels-${target} OBJECT ${kernels})
  add_library(kernels-${target}-alone OBJECT kernel/scaled.c kernel/wide.c kernel/viterbi.c)
  target_compile_definitions(kernels-${target}-alone PRIVATE MKV_ALONE)
  foreach(library kernels-${target} kernels-${target}-alone)
    target_compile_options(${library} PRIVATE -DMKV_TARGET=${target} ${ARGN})
    if(MARKOVIA_FUZZ) # Clang takes minutes to instrument the unrolled loops, and they parse nothing
      target_compile_options(${library} PRIVATE -fno-sanitize=all)
    elseif(MARKOVIA_SANITIZE) # ASan checks the same accesses, and these checks make it three times as slow to compile
      target_compile_options(${library} PRIVATE -fno-sanitize=pointer-overflow,null,object-size,alignment)
    endif()
    list(APPEND objects $<TARGET_OBJECTS:${library}>)
  endforeach()
  set(objects ${objects} PARENT_SCOPE)
endfunction()

if(MARKOVIA_BASELINE_WIDTH)
  add_kernels(baseline -DWIDTH=${MARKOVIA_BASELINE_WIDTH} -Wno-psabi)
else()
  add_kernels(baseline)
endif()
# Sums over a profile's alignments are compiled twice more, with wider exponents.
foreach(cell double long)
  string(TOUPPER MKV_${cell}_CELLS switch)
  add_library(kernels-${cell} OBJECT kernel/profile_sums.c)
  target_compile_definitions(kernels-${cell} PRIVATE MKV_TARGET=${cell} ${switch})
  list(APPEND objects $<TARGET_OBJECTS:kernels-${cell}>)
endforeach()
set(avx2_flags -mavx2 -mfma -mbmi2)
set(avx512_flags -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mbmi2)
foreach(target ${wide_targets})
  add_kernels(${target} ${${target}_flags})
endforeach()

markovia_library(markovia OBJECTS ${objects} LINKS m Threads::Threads
                 DESCRIPTION "${PROJECT_DESCRIPTION}" PRIVATE_FLAGS "-lm -pthread")
